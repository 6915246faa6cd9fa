import { setImmediate } from 'node:timers/promises';
import { haveCallsArrived } from './arrivals.ts';

const SLICE_MS = 2;

/** For one long piece of work on the one thread. Await what this returns between its steps, and others get their turns. */
export function pacer(): () => Promise<void> | undefined {
  let since = performance.now();
  let pause: Promise<void> | undefined;
  return () => {
    if (performance.now() - since < SLICE_MS) return undefined;
    pause ??= setImmediate().then(() => {
      since = performance.now();
      pause = undefined;
    });
    return pause;
  };
}

/** About as many as a keyed write needs, from its arrival to its reply. */
const TURNS_OF_A_CALL = 8;
const GIVE_WAY_MS = 10;

/**
 * For work whose steps each take milliseconds. With one turn of the event loop between them, a call would wait for a
 * whole step at each of its own.
 */
export async function giveWay(): Promise<void> {
  const until = performance.now() + GIVE_WAY_MS;
  await setImmediate();
  if (!haveCallsArrived()) return;
  for (let turn = 1; turn < TURNS_OF_A_CALL && performance.now() < until; turn++) await setImmediate();
}
