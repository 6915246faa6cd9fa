// The Node request handler, inside the servers that sellers already have.
import { once } from 'node:events';
import { createServer, request, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import express from 'express';
import Fastify from 'fastify';
import { describe, expect, onTestFinished, test } from 'vitest';
import { adminRequestHandler, type Frontdesk, type RequestHandler, requestHandler } from '../../src/index.ts';
import { signRequest } from '../../src/platform/signing/sign.ts';
import { adminClient, mcpClient, messageIn } from '../../test/support/client.ts';
import { keyNamed, startAgentSite, toolCall } from '../../test/support/signing-agent.ts';
import { a2aClient, BUY, booking, eventsIn, rest, startBookingSeller } from '../../test/support/transports.ts';

async function serve(server: Server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const close = () => new Promise((resolve) => server.close(resolve));
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, close };
}

/** `before` and `after` stand around Frontdesk, and a route of the host's own comes last. */
async function inExpress(frontdesk: Frontdesk, before: any[] = [], after: any[] = [express.json()]) {
  const app = express().use(...before, requestHandler(frontdesk), ...after);
  app.post('/orders', (request, response) => response.json({ got: request.body }));
  const { url, close } = await serve(createServer(app));
  return {
    url,
    async close() {
      frontdesk.endStreams();
      await close();
      await frontdesk.stop();
    },
  };
}

async function inFastify(frontdesk: Frontdesk) {
  const app = Fastify();
  const handler = requestHandler(frontdesk);
  app.addHook('onRequest', (request, reply, done) => handler(request.raw, reply.raw, done));
  app.addHook('onReady', () => frontdesk.start({ jobs: false }));
  app.addHook('preClose', async () => frontdesk.endStreams());
  app.addHook('onClose', () => frontdesk.stop());
  app.post('/orders', async (request) => ({ got: request.body }));
  onTestFinished(() => app.close());
  return { url: await app.listen({ host: '127.0.0.1', port: 0 }), close: () => app.close() };
}

const postOrder = (url: string, headers = {}) =>
  fetch(`${url}/orders`, {
    method: 'POST',
    body: '{"n":1}',
    headers: { 'content-type': 'application/json', ...headers },
  });

const keepBytes = (request: any, _response: unknown, bytes: Buffer) => Object.assign(request, { rawBody: bytes });

const hosts = {
  Express: (frontdesk: Frontdesk) => inExpress(frontdesk),
  Fastify: inFastify,
  'Express after a parser that keeps the bytes': (frontdesk: Frontdesk) =>
    inExpress(frontdesk, [express.json({ verify: keepBytes })]),
};

describe.each([
  ['of a stated length', (text: string) => text],
  ['in chunks', (text: string) => new Blob([text]).stream()],
])("while the host's own code counts the bytes of a body that comes %s", (_name, asBody) => {
  async function startCountingHost(handlerOf: (frontdesk: Frontdesk) => RequestHandler) {
    const { seller, buyer } = await startBookingSeller({ mode: 'production' });
    let counted = Promise.resolve(0);
    const app = express().use((request, _response, next) => {
      let bytes = 0;
      request.on('data', (chunk: Buffer) => (bytes += chunk.length));
      counted = once(request, 'end').then(() => bytes);
      next();
    });
    app.use(handlerOf(seller.frontdesk), express.json({ limit: '1mb' }));
    app.post('/orders', (request, response) => response.json(request.body));
    const { url } = await serve(createServer(app));
    async function post(path: string, token: string, text: string) {
      const accept = 'application/json, text/event-stream';
      const headers = { accept, authorization: `Bearer ${token}`, 'content-type': 'application/json' };
      const response = await fetch(url + path, { method: 'POST', headers, body: asBody(text), duplex: 'half' });
      expect(await counted).toBe(text.length);
      return response;
    }
    return { seller, buyer, post };
  }

  test.each([0, 300_000])('a call with %i more bytes is answered', async (padding) => {
    const { buyer, post } = await startCountingHost(requestHandler);
    const answer = await post('/mcp', buyer.key, toolCall(BUY, booking('now')) + ' '.repeat(padding));
    expect((await messageIn(answer)).result.structuredContent.booked).toBe('at once');
  });

  test('an admin call is answered', async () => {
    const { seller, post } = await startCountingHost(adminRequestHandler);
    const answer = await post('/v1/principals', seller.adminToken, '{"kind":"buyer_agent","name":"Acme"}');
    const { principal_id } = (await answer.json()) as any;
    expect((await seller.admin('GET', `/v1/principals/${principal_id}`)).body.name).toBe('Acme');
  });

  test("the host's own route gets its whole body, and a body that nobody reads still ends", async () => {
    const { post } = await startCountingHost(requestHandler);
    const order = { note: 'n'.repeat(300_000) };
    expect(await (await post('/orders', '', JSON.stringify(order))).json()).toEqual(order);
    expect((await post('/nowhere', '', '{}')).status).toBe(404);
  });
});

describe.each(Object.entries(hosts))('in %s', (_name, host) => {
  test('a buyer books, lists tools and reads the public documents, with production defaults', async () => {
    const { seller, buyer } = await startBookingSeller({ mode: 'production' });
    const { url } = await host(seller.frontdesk);
    const client = mcpClient(url, buyer.key);
    expect(await client.call(BUY, booking('now'))).toMatchObject({ booked: 'at once' });
    expect((await client.rpc('tools/list')).result.tools).toContainEqual(expect.objectContaining({ name: BUY }));
    expect((await mcpClient(url).rpc('tools/call', { name: BUY, arguments: booking() })).status).toBe(401);
    for (const path of ['/.well-known/jwks.json', '/.well-known/agent-card.json', '/readyz']) {
      expect([path, (await fetch(url + path)).status]).toEqual([path, 200]);
    }
  });

  test("the host's own routes keep their bodies, their 404s and their own rules on Origin", async () => {
    const { seller } = await startBookingSeller({ mode: 'production' });
    const { url } = await host(seller.frontdesk);
    const origin = { origin: 'https://shop.example' };
    expect(await (await postOrder(url, origin)).json()).toEqual({ got: { n: 1 } });
    expect(await (await fetch(`${url}/.well-known/security.txt`)).text()).toMatch(/Cannot GET|Route GET/);
    expect((await mcpClient(url).post(toolCall('list_tasks'), origin)).status).toBe(403);
    await seller.frontdesk.stop();
    expect((await postOrder(url)).status).toBe(200);
  });

  test('a signature is checked against the bytes as they were sent', async () => {
    const { seller } = await startBookingSeller({ config: { request_signing: {} } });
    const key = keyNamed('buyer-1');
    const site = await startAgentSite([key]);
    await seller.admin('POST', '/v1/agents', { agent_url: site.url });
    const { url } = await host(seller.frontdesk);
    const body = `  ${toolCall('get_principal')}\n`;
    const headers = signRequest({ url: `${seller.url}/mcp`, body: Buffer.from(body), key, now: seller.clock() });
    // The seller's public host, as a proxy would pass it on.
    const send = (bytes: string) =>
      new Promise((resolve) => {
        const all = { ...headers, host: new URL(seller.url).host, accept: 'application/json, text/event-stream' };
        request(`${url}/mcp`, { method: 'POST', headers: all }, (got) => resolve(got.resume().statusCode)).end(bytes);
      });
    expect([await send(body.trim()), await send(body)]).toEqual([401, 200]);
  });

  test('a stream gives each event as it happens, and shutdown ends it', async () => {
    const { seller, buyer, approve } = await startBookingSeller();
    const { url, close } = await host(seller.frontdesk);
    const a2a = a2aClient(url, buyer.key);
    const follow = async () => {
      const events = eventsIn(await a2a.subscribe((await a2a.call(BUY, booking())).id));
      expect((await events.next()).value.result.task.status.state).toBe('TASK_STATE_SUBMITTED');
      return events;
    };

    const first = await follow();
    await approve((await buyer.call('list_tasks')).tasks[0].task_id);
    expect((await rest(first)).at(-1).result.statusUpdate.status.state).toBe('TASK_STATE_COMPLETED');

    const second = await follow();
    await Promise.all([close(), rest(second)]);
    await expect(fetch(`${url}/healthz`)).rejects.toThrow();
  });
});

describe('a slip', () => {
  test('express.json() in front is refused with what to do, books nothing, and spares other routes', async () => {
    const { seller, buyer } = await startBookingSeller();
    const { url } = await inExpress(seller.frontdesk, [express.json()]);
    const response = await mcpClient(url, buyer.key).post(toolCall(BUY, booking()));
    expect([response.status, await response.text()]).toEqual([500, expect.stringContaining('before express.json()')]);
    expect((await buyer.call('list_tasks')).tasks).toEqual([]);
    expect(await (await postOrder(url)).json()).toEqual({ got: { n: 1 } });
  });

  test('express.raw() in front does no harm', async () => {
    const { seller, buyer } = await startBookingSeller();
    const { url } = await inExpress(seller.frontdesk, [express.raw({ type: '*/*' })]);
    const answer = await messageIn(await mcpClient(url, buyer.key).post(toolCall(BUY, booking('now'))));
    expect(answer.result.structuredContent.booked).toBe('at once');
  });

  test("a Fastify route, which comes after Fastify's parser, is told to use the hook", async () => {
    const { seller, buyer } = await startBookingSeller();
    const handler = requestHandler(seller.frontdesk);
    const app = Fastify().all('/*', (request, reply) => handler(request.raw, reply.hijack().raw));
    onTestFinished(() => app.close());
    const url = await app.listen({ host: '127.0.0.1', port: 0 });
    const response = await mcpClient(url, buyer.key).post(toolCall('list_tasks'));
    expect([response.status, await response.text()]).toEqual([500, expect.stringContaining('onRequest hook')]);
  });

  test.each(['/adcp', '/mcp'])('mounting under %s is refused with what to do', async (path) => {
    const { seller } = await startBookingSeller();
    const { url } = await serve(createServer(express().use(path, requestHandler(seller.frontdesk))));
    const response = await fetch(`${url}${path}`, { method: 'POST' });
    expect([response.status, await response.text()]).toEqual([500, expect.stringContaining('at the root')]);
  });
});

test('the admin handler serves the API and the console, and the public one neither', async () => {
  const { seller } = await startBookingSeller({ mode: 'production' });
  const staff = await serve(createServer(express().use(adminRequestHandler(seller.frontdesk))));
  const principal = { kind: 'buyer_agent', name: 'Acme' };
  const create = (token: string) => adminClient(staff.url, token)('POST', '/v1/principals', principal);
  expect([(await create('wrong')).status, (await create(seller.adminToken)).status]).toEqual([401, 200]);
  expect(await (await fetch(staff.url)).text()).toContain('Sign in');

  const buyers = await serve(createServer(requestHandler(seller.frontdesk)));
  const headers = { authorization: `Bearer ${seller.adminToken}` };
  expect((await fetch(`${buyers.url}/v1/principals`, { headers })).status).toBe(404);
});
