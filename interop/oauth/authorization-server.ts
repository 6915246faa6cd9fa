import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import Provider from 'oidc-provider';
import { onTestFinished } from 'vitest';

const CLIENT_SECRET = 'a secret: with+awkward%characters';
export const REDIRECT_URL = 'http://127.0.0.1/callback';

const machine = (client_id: string) => ({
  client_id,
  client_secret: client_id === 'seller' ? CLIENT_SECRET : 'secret',
  grant_types: ['client_credentials'],
  response_types: [],
});

/** oidc-provider, with a chat client that users log in to, two machine clients, and the seller's own. */
export function createProvider(issuer: string, accessTokenFormat: 'jwt' | 'opaque') {
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  return new Provider(issuer, {
    jwks: { keys: [privateKey.export({ format: 'jwk' })] },
    cookies: { keys: ['cookie-key'] },
    clients: [
      {
        client_id: 'chat',
        token_endpoint_auth_method: 'none',
        grant_types: ['authorization_code', 'refresh_token'],
        redirect_uris: [REDIRECT_URL],
      },
      ...['bidder', 'kiosk', 'seller'].map(machine),
    ],
    issueRefreshToken: () => true,
    features: {
      clientCredentials: { enabled: true },
      introspection: { enabled: true, allowedPolicy: (_: unknown, client: any) => client.clientId === 'seller' },
      revocation: { enabled: true },
      resourceIndicators: {
        enabled: true,
        getResourceServerInfo: (_: unknown, audience: string) => ({ scope: 'adcp', audience, accessTokenFormat }),
      },
    },
  });
}

export const oauthSettings = (issuer: string) => ({
  scopes: ['adcp'],
  issuers: [
    {
      issuer,
      introspection: { client_id: 'seller', client_secret: CLIENT_SECRET },
      tokens: [
        { kind: 'shared' as const, claims: { client_id: 'kiosk' } },
        { kind: 'buyer_agent' as const, subject: 'client' as const, claims: { scope: 'adcp' } },
        { kind: 'operator' as const, subject: 'user' as const, claims: { scope: 'adcp' } },
      ],
    },
  ],
});

export async function startAuthorizationServer(format: 'jwt' | 'opaque') {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const stop = () => server.close().closeAllConnections();
  onTestFinished(stop);
  const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  server.on('request', createProvider(issuer, format).callback());
  return { issuer, stop };
}

/** Does what a user's browser does: signs in, consents, and returns the query that the client is called back with. */
export async function signIn(authorizationUrl: URL, login: string) {
  const cookies = new Map<string, string>();
  let [url, form]: [URL, URLSearchParams?] = [authorizationUrl];
  while (!url.href.startsWith(REDIRECT_URL)) {
    const headers = { cookie: [...cookies.values()].join('; ') };
    const response: Response = await fetch(url, {
      method: form ? 'POST' : 'GET',
      body: form,
      headers,
      redirect: 'manual',
    });
    for (const cookie of response.headers.getSetCookie()) cookies.set(cookie.split('=')[0]!, cookie.split(';')[0]!);
    const page = await response.text();
    const location = response.headers.get('location');
    const prompt = /name="prompt" value="(\w+)"/.exec(page)?.[1];
    if (!location && !prompt) throw new Error(`The login stopped with HTTP ${response.status}: ${page}`);
    [url, form] = location
      ? [new URL(location, url)]
      : [url, new URLSearchParams({ prompt: prompt!, login, password: 'x' })];
  }
  return url.searchParams;
}
