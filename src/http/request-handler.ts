// Frontdesk as a handler for Node's HTTP server, and for the frameworks that are built on it.
import type { IncomingMessage, ServerResponse } from 'node:http';
import { getRequestListener, RequestError } from '@hono/node-server';
import { SetupError } from '../platform/errors.ts';
import { writeDirectly } from './json-response.ts';
import { noteIncoming } from './node-request.ts';
import { isUnknownPath } from './unknown-path.ts';

export type Fetch = (request: Request) => Response | Promise<Response>;

/** With `next`, as Express and Fastify give it, a request for a path that is not Frontdesk's goes on untouched. */
export type RequestHandler = (
  request: IncomingMessage,
  response: ServerResponse,
  next?: (error?: Error) => void,
) => void;

/** What frameworks add to a request. */
type Incoming = IncomingMessage & { baseUrl?: string; body?: unknown; rawBody?: unknown };

const WRITTEN = Symbol('written');
const NOT_OURS = Symbol('not ours');

const UNDER_A_PATH =
  'Mount Frontdesk at the root, as in app.use(handler): its cards, keys and signatures name paths from there. ' +
  'It passes on the requests that are not its own.';
const BODY_IS_GONE =
  'A body parser has read this request, and Frontdesk needs the bytes as they were sent. ' +
  'In Express, put app.use(handler) before express.json(). In Fastify, call the handler from an onRequest hook. ' +
  'Or keep the bytes as a Buffer in request.rawBody.';

/** Answers buyers. */
export function requestHandler(frontdesk: { fetch(request: Request): Promise<Response> }): RequestHandler {
  return handlerFor((request) => frontdesk.fetch(request));
}

/** Answers staff, on every path. Give it a private server of its own. */
export function adminRequestHandler(frontdesk: { adminFetch(request: Request): Promise<Response> }): RequestHandler {
  return handlerFor((request) => frontdesk.adminFetch(request));
}

export function handlerFor(fetch: Fetch): RequestHandler {
  return (incoming: Incoming, outgoing, next) => {
    async function answer(request: Request): Promise<Response> {
      if (incoming.baseUrl) throw new SetupError(UNDER_A_PATH);
      const isReadable = hasItsBytes(incoming);
      noteIncoming(request, incoming);
      if (incoming.readableFlowing) keepForNextReader(incoming, outgoing);
      // Without the bytes, only ask whose path this is.
      const response = await fetch(isReadable ? request : new Request(request.url, { method: 'OPTIONS' }));
      if (writeDirectly(response, outgoing)) throw WRITTEN;
      if (isUnknownPath(response) && next) throw NOT_OURS;
      if (isReadable || isUnknownPath(response)) return response;
      throw new SetupError(BODY_IS_GONE);
    }

    /** The library writes nothing if this returns nothing. */
    function otherwise(thrown: unknown): Response | undefined {
      if (thrown === WRITTEN) return undefined;
      const isUnreadableUrl = thrown instanceof RequestError;
      if (next) return void next(thrown === NOT_OURS || isUnreadableUrl ? undefined : (thrown as Error));
      return new Response(thrown instanceof SetupError ? thrown.message : null, {
        status: isUnreadableUrl ? 400 : 500,
      });
    }

    void getRequestListener(answer, { overrideGlobalObjects: false, errorHandler: otherwise })(incoming, outgoing);
  };
}

/** A listener of the host's own, such as one that counts bytes, would let the body flow away before it is read. */
function keepForNextReader(incoming: IncomingMessage, outgoing: ServerResponse): void {
  incoming.pause().on('newListener', (event) => event === 'data' && incoming.resume());
  outgoing.once('close', () => incoming.resume());
}

/** Parsed JSON will not do: signatures cover the bytes, and repeated members and long numbers are refused by them. */
function hasItsBytes(incoming: Incoming): boolean {
  if (!incoming.readableDidRead) return true;
  if (Buffer.isBuffer(incoming.body)) incoming.rawBody ??= incoming.body;
  return Buffer.isBuffer(incoming.rawBody);
}
