// Node's `Response` wraps every body in a stream, which costs about as much as all the rest of a quick call.
import type { ServerResponse } from 'node:http';
import { isFromNode } from './node-request.ts';

type HeaderValues = Record<string, string>;

/** A 200 with JSON that is already encoded. Other servers than Frontdesk's own get a true `Response`. */
export function jsonResponse(request: Request, json: string | Buffer, more?: HeaderValues): Response {
  const headers = { 'content-type': 'application/json', ...more };
  return isFromNode(request) ? (new LazyResponse(json, headers) as never) : new Response(json, { headers });
}

/** Returns false, having written nothing, unless the response is from `jsonResponse` and nobody has looked into it. */
export function writeDirectly(response: Response, outgoing: ServerResponse): boolean {
  if (!(response instanceof LazyResponse) || response.real) return false;
  outgoing.writeHead(200, { ...response.given, 'content-length': Buffer.byteLength(response.content) });
  outgoing.end(response.content);
  return true;
}

/** Stands for a `Response`, and makes it when any of its members is first used. */
class LazyResponse {
  readonly content: string | Buffer;
  readonly given: HeaderValues;
  real: Response | undefined;

  constructor(content: string | Buffer, given: HeaderValues) {
    this.content = content;
    this.given = given;
  }
}

const MEMBERS = [
  ...['status', 'statusText', 'ok', 'headers', 'type', 'url', 'redirected', 'body', 'bodyUsed'],
  ...['arrayBuffer', 'blob', 'bytes', 'clone', 'formData', 'json', 'text'],
] as (keyof Response)[];

Object.setPrototypeOf(LazyResponse.prototype, Response.prototype);
for (const name of MEMBERS) {
  Object.defineProperty(LazyResponse.prototype, name, {
    get(this: LazyResponse): unknown {
      this.real ??= new Response(this.content, { headers: this.given });
      const member = this.real[name];
      return typeof member === 'function' ? member.bind(this.real) : member;
    },
  });
}
