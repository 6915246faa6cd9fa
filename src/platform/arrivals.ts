import { setImmediate } from 'node:timers/promises';

let waiting: Promise<void> | undefined;

/**
 * Resolves, for all who wait, once the event loop has taken in everything that has arrived. They then go through each
 * step side by side, which keeps its code in the processor's cache and lets them share reads and commits.
 */
export function afterArrivals(): Promise<void> {
  waiting ??= twoTurns();
  return waiting;
}

export const haveCallsArrived = (): boolean => waiting !== undefined;

/** Resolves after one turn of the event loop, or once the calls that arrived in it have gone as far as they can. */
export async function afterNewcomers(): Promise<void> {
  await setImmediate();
  await waiting?.then(() => setImmediate());
}

/** The end of a connection is read one turn after its last bytes, so it takes two to know who has hung up. */
async function twoTurns(): Promise<void> {
  await setImmediate();
  await setImmediate();
  waiting = undefined;
}
