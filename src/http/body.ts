import { afterArrivals } from '../platform/arrivals.ts';
import { MIB } from '../protocol/limits.ts';
import { HttpRefusal } from './guards.ts';
import { hasHungUp, hasWholeBody, takeWholeBody } from './node-request.ts';
import { holdOf } from './unproven.ts';

export const MAX_BODY_BYTES = 4 * MIB;

/** The body, refused as soon as it is known to be too large. */
export function readBody(request: Request): Promise<Uint8Array> {
  return readWithinLimit(request).catch((error) => {
    // A caller that hangs up is no failure of the server's, to be logged as one.
    if (error instanceof HttpRefusal || !request.signal.aborted) throw error;
    throw new HttpRefusal(400, 'INVALID_REQUEST', 'The connection closed before the end of the request.');
  });
}

/** The body, once all that arrived with it has been taken in. No work is begun for a caller that has gone by then. */
export async function readCall(request: Request): Promise<Uint8Array> {
  await afterArrivals();
  const body = await (hasWholeBody(request) ? readBody(request) : readBody(request).finally(afterArrivals));
  if (hasHungUp(request)) throw new HttpRefusal(400, 'INVALID_REQUEST', 'The connection closed before the call began.');
  return body;
}

async function readWithinLimit(request: Request): Promise<Uint8Array> {
  const declared = request.headers.get('content-length');
  if (Number(declared) > MAX_BODY_BYTES) throw tooLarge();
  const hold = holdOf(request);
  if (declared !== null && !hold) return takeWholeBody(request) ?? new Uint8Array(await request.arrayBuffer());

  const chunks: Uint8Array[] = [];
  await new Promise<void>((resolve, reject) => {
    let isRefused = false;
    const refuse = (error: Error): void => {
      isRefused = true;
      chunks.length = 0;
      reject(error);
    };
    // It reads on after a refusal: the stream would queue what nobody takes, and to cancel it would cut off the answer.
    async function read(): Promise<void> {
      let size = 0;
      for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
        size += chunk.length;
        if (size > MAX_BODY_BYTES) throw tooLarge();
        if (isRefused) continue;
        chunks.push(chunk);
        hold?.grow(chunk, refuse);
      }
    }
    read().then(resolve, refuse);
  });
  const body = Buffer.concat(chunks);
  hold?.complete(body);
  return body;
}

function tooLarge(): Error {
  return new HttpRefusal(413, 'INVALID_REQUEST', 'The request is over the limit of 4 MiB.');
}
