import { describe, expect, test, vi } from 'vitest';
import { AdcpError } from '../../src/index.ts';
import { DAY, SECOND } from '../../src/platform/clock.ts';
import { hang, startReceiver } from '../support/receiver.ts';
import { startSeller } from '../support/seller.ts';
import { order, startGateway } from './support.ts';
import { bought, type Handler, startUpstream } from './upstream.ts';

const TRANSIENT = { code: 'SERVICE_UNAVAILABLE', recovery: 'transient' };
const FORGETFUL = { adcp: { major_versions: [3], idempotency: { supported: false } } };
const rpc = (result: object) => JSON.stringify({ jsonrpc: '2.0', id: 0, result });

const FAULTS: Record<string, Handler> = {
  'drops the connection': (_input, { response }) => void response.destroy(),
  'answers 502': (_input, { response }) => void response.writeHead(502).end('db-7.internal'),
  'answers HTML': (_input, { response }) => void response.writeHead(200).end('<p>db-7.internal'),
  'answers another request': (_input, { response }) => void response.writeHead(200).end(rpc({ structuredContent: {} })),
  'answers with no object': () => 'db-7.internal',
  'fails with no code': () => ({ adcp_error: 'db-7.internal' }),
};

test.each(Object.keys(FAULTS))(
  'when the upstream %s, a write is held for staff and never sent again',
  async (fault) => {
    const { a, seller, upstream } = await startGateway({
      capabilities: FORGETFUL,
      tools: { create_media_buy: FAULTS[fault] },
    });
    const request = order();
    const reply = await a.call('create_media_buy', request);
    expect(reply.adcp_error).toMatchObject(TRANSIENT);
    expect(JSON.stringify(reply)).not.toMatch(/internal|127\.0/);
    expect((await a.call('create_media_buy', request)).adcp_error.code).toBe('IDEMPOTENCY_IN_FLIGHT');
    expect(upstream.callsTo('create_media_buy')).toHaveLength(1);
    expect((await seller.frontdesk.claims.list()).items).toHaveLength(1);
  },
);

test('a slow upstream gives a transient error', async () => {
  const { a, seller, upstream } = await startGateway({ tools: { get_products: hang } });
  const impatient = await seller.replica({ config: { upstream: { url: upstream.url, timeout_seconds: 0.2 } } });
  expect((await impatient.client('token-a').call('get_products')).adcp_error).toMatchObject(TRANSIENT);
  expect((await a.call('get_principal')).status).toBe('completed');
});

test('an upstream that remembers keys gets the very same request again, but only while it remembers', async () => {
  const { a, seller, upstream } = await startGateway({ tools: { create_media_buy: FAULTS['drops the connection'] } });
  const [soon, late] = [order({ push_notification_config: { url: 'http://127.0.0.1:9/hook' } }), order()];
  for (const request of [soon, late]) await a.call('create_media_buy', request);
  upstream.tools.create_media_buy = () => bought('mb_2');
  expect((await a.call('create_media_buy', soon)).media_buy_id).toBe('mb_2');
  seller.clock.advance(DAY + SECOND);
  expect((await a.call('create_media_buy', late)).adcp_error.code).toBe('IDEMPOTENCY_EXPIRED');
  const [first, , retry, ...others] = upstream.callsTo('create_media_buy');
  expect([retry, others]).toEqual([first, []]);
});

test('a write that could not be sent may be retried at once, whatever the upstream promises', async () => {
  const { a, upstream } = await startGateway({ capabilities: FORGETFUL });
  await a.call('get_products');
  upstream.stop();
  const request = order();
  expect((await a.call('create_media_buy', request)).adcp_error).toMatchObject(TRANSIENT);
  await upstream.resume();
  expect((await a.call('create_media_buy', request)).media_buy_id).toBe('mb_1');
});

test('the gateway starts while the upstream is down, and serves it once it is up', async () => {
  const upstream = await startUpstream();
  upstream.stop();
  const seller = await startSeller({ config: { upstream: { url: upstream.url } } });
  const buyer = await seller.buyer();
  await seller.frontdesk.upstreamTokens!.set(buyer.id, 'token-a');
  expect((await buyer.call('get_principal')).status).toBe('completed');
  for (const tool of ['get_products', 'list_accounts'])
    expect((await buyer.call(tool)).adcp_error).toMatchObject(TRANSIENT);

  await upstream.resume();
  seller.clock.advance(SECOND);
  expect((await buyer.call('create_media_buy', order())).media_buy_id).toBe('mb_1');
});

test('a restart while the upstream is down keeps its tools and capabilities', async () => {
  const { a, seller, upstream } = await startGateway({ capabilities: { supported_protocols: ['signals'] } });
  const tools = (await a.rpc('tools/list')).result;
  upstream.stop();
  const client = (await seller.restart()).client('token-a');
  expect((await client.rpc('tools/list')).result).toEqual(tools);
  expect((await client.call('get_adcp_capabilities')).supported_protocols).toEqual(['signals']);
});

test('a retry that cannot be sent does not free a key whose first outcome is unknown', async () => {
  const { a, seller, upstream } = await startGateway({ tools: { create_media_buy: FAULTS['drops the connection'] } });
  const request = order();
  await a.call('create_media_buy', request);
  upstream.stop();
  expect((await a.call('create_media_buy', request)).adcp_error).toMatchObject(TRANSIENT);
  await upstream.resume();
  seller.clock.advance(DAY + SECOND);
  expect((await a.call('create_media_buy', request)).adcp_error.code).toBe('IDEMPOTENCY_EXPIRED');
  expect(upstream.callsTo('create_media_buy')).toHaveLength(1);
});

test("the upstream's webhook about a write that is held for staff reaches the buyer", async () => {
  const tools = { create_media_buy: FAULTS['drops the connection'] };
  const { a, seller, upstream } = await startGateway({ capabilities: FORGETFUL, tools });
  const receiver = await startReceiver();
  await a.call('create_media_buy', order({ push_notification_config: { url: receiver.url } }));
  const news = { task_id: 't', task_type: 'create_media_buy', status: 'completed', timestamp: '2027-01-01T00:00:00Z' };
  await upstream.push(upstream.callsTo('create_media_buy')[0]!.input.push_notification_config, news);
  await seller.runJobs();
  expect(receiver.events.map(({ body }) => body)).toMatchObject([news]);
});

describe("while the seller's own account lookup fails", () => {
  const push_notification_config = { url: 'http://127.0.0.1:1/hook' };

  async function setUp(error: Error) {
    const find = vi.fn(async () => undefined);
    const tools = { list_accounts: undefined, sync_accounts: undefined };
    const gateway = await startGateway({ tools }, {}, { accounts: { lookup: { find, list: async () => [] } } });
    return { ...gateway, find, fail: () => find.mockRejectedValue(error) };
  }

  test.each([
    ['a buy', new Error('down'), bought('mb_1'), { media_buy_id: 'mb_1' }],
    ['a buy', new AdcpError('SERVICE_UNAVAILABLE', 'Down.'), bought('mb_1'), { media_buy_id: 'mb_1' }],
    ['a task', new AdcpError('SERVICE_UNAVAILABLE', 'Down.'), { status: 'submitted', task_id: 't' }, { task_id: 't' }],
  ])('%s that the upstream has made is answered and replayed (%s)', async (_what, error, reply, told) => {
    const { a, upstream, fail } = await setUp(error);
    upstream.tools.create_media_buy = () => fail() && reply;
    const request = order({ account: { account_id: 'ua_1' }, push_notification_config });
    expect(await a.call('create_media_buy', request)).toMatchObject(told);
    expect(await a.call('create_media_buy', request)).toMatchObject({ ...told, replayed: true });
    expect(upstream.callsTo('create_media_buy')).toHaveLength(1);
  });

  test('a buy is not sent, and its key stays free', async () => {
    const { a, upstream, find } = await setUp(new Error('down'));
    find.mockRejectedValueOnce(new Error('down'));
    const request = order({ account: { account_id: 'ua_1' }, push_notification_config });
    expect((await a.call('create_media_buy', request)).adcp_error).toMatchObject({ code: 'SERVICE_UNAVAILABLE' });
    expect(upstream.callsTo('create_media_buy')).toEqual([]);
    expect(await a.call('create_media_buy', { ...request, po_number: '2' })).toMatchObject({ media_buy_id: 'mb_1' });
  });
});
