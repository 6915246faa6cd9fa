// What the fakes of Cloud Storage and BigQuery share, and the switch that points their tests at a real account.
import { readFile } from 'node:fs/promises';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import type { GoogleSettings } from '../../src/platform/config/provider-settings.ts';
import { listen } from './servers.ts';

export const SELLER = 'seller@seller-project.iam.gserviceaccount.com';
export const BUYER = 'buyer@buyer-project.iam.gserviceaccount.com';

export class ApiError extends Error {
  constructor(
    readonly code: number,
    readonly reason: string,
    message = reason,
  ) {
    super(message);
  }
}

export interface Call {
  caller: string;
  params: string[];
  query: URLSearchParams;
  body: Buffer;
  request: IncomingMessage;
  response: ServerResponse;
}

/** `METHOD /path` patterns. What a handler returns is sent as JSON, unless it has answered by itself. */
type Routes = Record<string, (call: Call) => unknown>;

/** The access token is simply the caller's address. */
export function serveApi(routes: Routes) {
  const server = createServer(async (request, response) => {
    const send = (status: number, json: unknown) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(json));
    try {
      const { pathname, searchParams: query } = new URL(request.url!, 'http://127.0.0.1');
      const body = await buffer(request);
      const caller = request.headers.authorization?.replace('Bearer ', '') ?? '';
      // An upload session's address is its own credential.
      const known = caller === SELLER || caller === BUYER || query.has('upload_id');
      if (!known) throw new ApiError(401, 'authError', 'Invalid Credentials');
      for (const [pattern, handle] of Object.entries(routes)) {
        const match = new RegExp(`^${pattern.replaceAll('*', '([^/]+)')}$`).exec(`${request.method} ${pathname}`);
        if (!match) continue;
        const answer = await handle({
          caller,
          params: match.slice(1).map(decodeURIComponent),
          query,
          body,
          request,
          response,
        });
        return response.headersSent || send(200, answer ?? {});
      }
      throw new ApiError(400, 'invalid', `The fake has no ${request.method} ${pathname}`);
    } catch (error) {
      const { code, reason, message } = error instanceof ApiError ? error : new ApiError(400, 'invalid', `${error}`);
      send(code, { error: { code, message, errors: [{ domain: 'global', reason, message }] } });
    }
  });
  return listen(server);
}

export interface GoogleUser {
  settings: GoogleSettings;
  options: { authClient?: any };
}

/** `OAuth2Client` is the one of the client under test. With a token in hand it asks no other service. */
export function fakeUser(OAuth2Client: any, identity: string, port: number): GoogleUser {
  const authClient = new OAuth2Client();
  authClient.setCredentials({ access_token: identity });
  const project = identity === BUYER ? 'buyer-project' : 'seller-project';
  return { settings: { identity, project, endpoint: `http://127.0.0.1:${port}` }, options: { authClient } };
}

/** Two real service accounts, if the environment names their key files. */
export async function realUsers() {
  const files = [process.env.TEST_GOOGLE_SELLER_KEY_FILE, process.env.TEST_GOOGLE_BUYER_KEY_FILE];
  if (!files.every(Boolean)) return undefined;
  const userOf = async (key_file: string): Promise<GoogleUser> => {
    const key = JSON.parse(await readFile(key_file, 'utf8'));
    return { settings: { identity: key.client_email, project: key.project_id, key_file }, options: {} };
  };
  return {
    seller: await userOf(files[0]!),
    buyer: await userOf(files[1]!),
    /** A change of access takes a while to reach every server. */
    settle: () => setTimeout(Number(process.env.TEST_GOOGLE_SETTLE_SECONDS ?? 20) * 1000),
  };
}
