// What Node's own request can tell more cheaply than the `Request` that stands for it.
import type { IncomingMessage } from 'node:http';

// Not a `WeakMap`, whose values outlive the quick collections, and with them all of a request's objects.
const INCOMING = Symbol('incoming');

type MaybeFromNode = Request & { [INCOMING]?: IncomingMessage };

/** Also says that the answer to this request will be offered to `writeDirectly`. */
export function noteIncoming(request: MaybeFromNode, incoming: IncomingMessage): void {
  request[INCOMING] = incoming;
}

export const isFromNode = (request: MaybeFromNode): boolean => INCOMING in request;

/** A request's signal is as costly to make as a `Response`. */
export function hasHungUp(request: MaybeFromNode): boolean {
  const socket = request[INCOMING]?.socket;
  return socket ? socket.destroyed || socket.writableEnded : request.signal.aborted;
}

/** Whether all of the body is waiting to be read, as a small one soon is. */
export function hasWholeBody({ [INCOMING]: incoming }: MaybeFromNode): boolean {
  if (!incoming || incoming.readableDidRead || incoming.readableEncoding) return false;
  return incoming.readableLength > 0 && incoming.readableLength === Number(incoming.headers['content-length']);
}

/** The body, with no stream and no copy, if all of it is waiting. */
export function takeWholeBody(request: MaybeFromNode): Uint8Array | undefined {
  return hasWholeBody(request) ? request[INCOMING]?.read() : undefined;
}
