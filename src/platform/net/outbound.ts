import { isIP } from 'node:net';
import { MalformedUrl, splitUrl, type UrlParts } from '../../protocol/url.ts';
import { SECOND } from '../clock.ts';
import { USER_AGENT } from '../version.ts';
import { addressScope } from './addresses.ts';
import { type Connector, connectDirectly } from './connector.ts';
import { withDeadline, withLazyDeadline } from './deadline.ts';
import { Pools } from './pools.ts';
import { createDnsResolver, type Resolver, systemResolver } from './resolver.ts';

export interface OutboundOptions {
  /** Accept `http://` and loopback. Other reserved ranges stay refused. */
  allowLoopback: boolean;
  resolver?: Resolver;
  connector?: Connector;
}

export interface OutboundRequest {
  /** Its path and query are sent byte for byte. */
  url: string;
  method: string;
  headers?: Record<string, string>;
  body?: Uint8Array | string;
  /** For the whole exchange, from the name lookup to the last byte. */
  timeoutMs: number;
  maxBytes?: number;
  /** Cut off an answer at `maxBytes` instead of throwing. */
  truncate?: boolean;
  signal?: AbortSignal;
  /** For a URL from our own settings, never a caller's: it may be `http://`, private, or in the hosts file. */
  trusted?: boolean;
}

export interface OutboundResponse {
  status: number;
  headers: Record<string, string | string[] | undefined>;
  body: Buffer;
}

/** The only way to reach a host that a caller named. Of its errors, only `OutboundRefused` may be shown to them. */
export interface Outbound {
  /** For a URL about to be stored. A name that does not resolve passes, since each request checks again. */
  check(url: string): Promise<void>;
  /** A checked address of the host, for protocols other than HTTP. */
  resolve(host: string): Promise<string>;
  /** Connects to the very addresses that it checked, and follows no redirect. */
  request(request: OutboundRequest): Promise<OutboundResponse>;
  close(): Promise<void>;
}

export class OutboundRefused extends Error {
  override readonly name = 'OutboundRefused';
}

const DEFAULT_MAX_BYTES = 5 * 1024 * 1024;
const LOOKUP_TIMEOUT = 5 * SECOND;
/** RFC 6761: these names mean loopback, whatever a name server says. */
const LOCALHOST = /(^|\.)localhost\.?$/i;

export function createOutbound(options: OutboundOptions): Outbound {
  const { allowLoopback, resolver = createDnsResolver(), connector = connectDirectly } = options;
  const trustedResolver = options.resolver ?? systemResolver;
  const pools = new Pools(connector);

  function allowedUrl(url: string): UrlParts {
    try {
      const parts = splitUrl(url);
      if (allowLoopback || parts.origin.protocol === 'https:') return parts;
    } catch (error) {
      throw error instanceof MalformedUrl ? new OutboundRefused(error.message) : error;
    }
    throw new OutboundRefused('The URL must start with https://.');
  }

  async function lookUp(hostname: string, resolve = resolver): Promise<string[]> {
    if (isIP(hostname)) return [hostname];
    if (LOCALHOST.test(hostname)) return ['127.0.0.1', '::1'];
    return withLazyDeadline({ timeoutMs: LOOKUP_TIMEOUT }, () => resolve(hostname)).catch(() => []);
  }

  async function allowedAddresses(hostname: string): Promise<string[]> {
    const addresses = await lookUp(hostname);
    if (addresses.map(addressScope).some((scope) => scope === 'reserved' || (scope === 'loopback' && !allowLoopback))) {
      throw new OutboundRefused('The host is, or resolves to, a private or reserved address.');
    }
    return addresses;
  }

  async function exchange(request: OutboundRequest, signal: AbortSignal): Promise<OutboundResponse> {
    const { origin, path, query } = request.trusted ? splitUrl(new URL(request.url).href) : allowedUrl(request.url);
    const hostname = withoutBrackets(origin.hostname);
    const secure = origin.protocol === 'https:';
    const port = Number(origin.port || (secure ? 443 : 80));
    const addresses = atLeastOne(
      await (request.trusted ? lookUp(hostname, trustedResolver) : allowedAddresses(hostname)),
    );
    return pools.use(origin.origin, { hostname, addresses, port, secure }, async (pool) => {
      signal.throwIfAborted();
      const { method, body } = request;
      const headers = { ...request.headers, ...USER_AGENT };
      const response = await pool.request({ path: path + query, method, headers, body, signal });
      return { status: response.statusCode, headers: response.headers, body: await readBody(response.body, request) };
    });
  }

  return {
    async check(url): Promise<void> {
      await allowedAddresses(withoutBrackets(allowedUrl(url).origin.hostname));
    },
    resolve: async (host) => atLeastOne(await allowedAddresses(withoutBrackets(host)))[0],
    request: (request) => withDeadline(request, (signal) => exchange(request, signal)),
    close: () => pools.close(),
  };
}

function atLeastOne([first, ...others]: string[]): [string, ...string[]] {
  if (!first) throw new Error('The host name does not resolve.');
  return [first, ...others];
}

function withoutBrackets(host: string): string {
  return host.replace(/^\[(.*)\]$/, '$1');
}

async function readBody(
  body: AsyncIterable<Buffer>,
  { maxBytes = DEFAULT_MAX_BYTES, truncate }: OutboundRequest,
): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of body) {
    chunks.push(chunk);
    length += chunk.length;
    if (length <= maxBytes) continue;
    if (truncate) return Buffer.concat(chunks, maxBytes);
    throw new Error(`The answer is longer than ${maxBytes} bytes.`);
  }
  return Buffer.concat(chunks);
}
