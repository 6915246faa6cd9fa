import { setMaxListeners } from 'node:events';

/** Runs `work` until the time is up or `signal` aborts. It rejects at that moment, even if `work` does not notice. */
export async function withDeadline<T>(
  { timeoutMs, signal }: { timeoutMs: number; signal?: AbortSignal },
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  signal?.throwIfAborted();
  const controller = new AbortController();
  // One piece of work may make many requests at once.
  setMaxListeners(0, controller.signal);
  let stop: (reason: unknown) => void;
  const passOnAbort = (): void => stop(signal?.reason);
  const timer = setTimeout(
    () => stop(new DOMException(`No answer within ${timeoutMs} ms.`, 'TimeoutError')),
    timeoutMs,
  );
  signal?.addEventListener('abort', passOnAbort);
  try {
    return await new Promise<T>((resolve, reject) => {
      stop = (reason): void => {
        reject(reason);
        controller.abort(reason);
      };
      work(controller.signal).then(resolve, reject);
    });
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', passOnAbort);
  }
}
