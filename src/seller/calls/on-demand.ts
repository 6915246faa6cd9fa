// Most handlers use neither a call's signal nor its log, so those are made when they are first read.
import type { Logger } from '../../platform/logging.ts';
import type { Call } from '../tool/call.ts';

type Makers = { signal(): AbortSignal; log(): Logger };

const MAKERS = Symbol('makers');

// Every call shares these getters. One of its own would keep the whole call alive until a full collection.
const getterOf = (name: keyof Makers): PropertyDescriptor => ({
  enumerable: true,
  get(this: { [MAKERS]: Makers }): unknown {
    return this[MAKERS][name]();
  },
});
const [SIGNAL, LOG] = [getterOf('signal'), getterOf('log')];

export function withSignalAndLog<Members extends object>(
  members: Members,
  makers: Makers,
): Members & Pick<Call, keyof Makers> {
  Object.assign(members, { [MAKERS]: makers });
  return Object.defineProperty(Object.defineProperty(members, 'signal', SIGNAL), 'log', LOG) as never;
}
