// The isolation walk across agents. They share a process, a secret and, on PostgreSQL, a pool.
import { SignJWT } from 'jose';
import { sql } from 'kysely';
import { expect, test } from 'vitest';
import type { FrontdeskOptions } from '../../src/index.ts';
import { defineJob, defineModule } from '../../src/index.ts';
import { generateSigningKey } from '../../src/platform/signing/keys.ts';
import { signRequest } from '../../src/platform/signing/sign.ts';
import { localProvider } from '../../src/providers/local/index.ts';
import { withSandbox } from '../../src/sandbox/index.ts';
import { testClock } from '../../src/testing/index.ts';
import { serve } from '../buyer/support.ts';
import { SALES_TOOLS, salesTenants } from '../isolation/sales-tenant.ts';
import { newTenants } from '../isolation/tenant.ts';
import { type TenantsOf, walkTools } from '../isolation/walk.ts';
import { tempDir } from '../support/database.ts';
import { startReceiver } from '../support/receiver.ts';
import type { Seller, SellerOptions } from '../support/seller.ts';
import { SHARE } from '../support/share-host.ts';
import { keyNamed, startAgentSite, toolCall } from '../support/signing-agent.ts';
import { verified } from '../webhooks/verify.ts';
import { agentAt, startAgents, urlOf } from './support.ts';

const METRICS_TOKEN = 'a-token-for-the-metrics-of-all-agents';

/** A deployment that takes agents one by one, each dressed as the test seller that the tenants know. */
async function network() {
  const clock = testClock(Date.parse('2027-01-05T12:00:00Z'));
  const limits = { requests_per_second: 1e6, writes_per_second: 1e6 };
  const config = { limits, admin: { metrics_token: METRICS_TOKEN }, agents: {} as Record<string, any> };
  const options = new Map<string, object>();
  // One folder, as two agents may well deliver to one bucket.
  const dataDir = tempDir();
  const agents = await startAgents(config, { mode: 'dev', clock, agent: (id) => options.get(id) ?? {} });
  const { deployment } = agents;

  async function add(id: string, { sandbox, ...given }: SellerOptions = {}) {
    const own = { ...given, providers: [localProvider(dataDir)], config: await agentAt(id, given.config) };
    const { config: settings, ...rest } = sandbox ? withSandbox(own as FrontdeskOptions) : own;
    options.set(id, rest);
    config.agents[id] = settings;
    await deployment.configure(config);
    const frontdesk = { ...deployment.agent(id), fetch: deployment.fetch };
    const token = await agents.staff(id);
    return {
      ...{ frontdesk, clock, dataDir, url: urlOf(id), adminToken: token, runJobs: frontdesk.runDueJobs },
      buyer: () => agents.buyer(id),
      admin: (method: string, path: string, body?: object) => agents.admin(token, method, `/agents/${id}${path}`, body),
      async advance(ms: number) {
        clock.advance(ms);
        await frontdesk.acceptClock();
        await frontdesk.runDueJobs();
      },
    } as unknown as Seller;
  }
  return { ...agents, clock, add };
}

const sandboxTenants: TenantsOf = async (start, count) => newTenants(await start({ sandbox: true }), count);

/** The owner is at one agent, and those who try its identifiers at another. */
const acrossAgents =
  (tenantsOf: TenantsOf): TenantsOf =>
  async (start, count) => {
    if (count === 1) return tenantsOf(start, count);
    const { add } = await network();
    const owner = await tenantsOf((options) => add('a', options), 1);
    return [...owner, ...(await tenantsOf((options) => add('b', options), count - 1))];
  };

test.each([
  ['built-in', sandboxTenants, (tool: string) => !SALES_TOOLS.includes(tool), ['task_id', 'cursor', 'destination_ref']],
  ['sales', salesTenants, (tool: string) => SALES_TOOLS.includes(tool), ['product_id', 'media_buy_id', 'creative_id']],
])(
  "every %s tool answers another agent's identifier or cursor as it answers an invented one",
  async (_, tenantsOf, isWalked, expected) => {
    const walked = await walkTools(acrossAgents(tenantsOf), isWalked, { everyKind: false });
    expect(walked.unexercised).toEqual([]);
    expect(walked.leaks.slice(0, 3)).toEqual([]);
    expect(walked.kinds).toEqual(expect.arrayContaining(expected));
  },
  300_000,
);

test("no admin call, page or metric shows one agent's records to another's staff", async () => {
  const { add, admin, browser, logs, buyer } = await network();
  const [a, b] = [await add('a', { sandbox: true }), await add('b', { sandbox: true })];
  const [owner] = await newTenants(a, 1);
  await (await buyer('b')).read();
  const secrets = [...owner!.identifiers].filter(([, id]) => /^[a-z]+_[0-9a-z-]{16,}$/i.test(id));
  const idOf = new Map(secrets).set('ref', owner!.identifiers.get('destination_ref')!);

  const { paths } = JSON.parse((await admin(a.adminToken, 'GET', '/agents/a/openapi.json')).text);
  const calls = Object.entries<object>(paths).flatMap(([pattern, methods]) => {
    const path = pattern.replace(/\{(\w+)\}/g, (_, name) => idOf.get(name) ?? idOf.get(`reporting_${name}`) ?? 'none');
    return Object.keys(methods).map((method) => [method.toUpperCase(), path] as const);
  });
  const reads = [
    ...calls.filter(([method]) => method === 'GET').map(([, path]) => path),
    ...secrets.map(([, id]) => `/v1/search?q=${id}`),
  ];
  const pages = ['/', '/tasks', '/accounts', '/principals', '/destinations', '/reports', '/buys', '/audit'];

  /** The kinds of the owner's identifiers that an agent's staff are shown without having named them. */
  async function shownAt(id: string, token: string) {
    const [window, shown] = [browser(), new Set<string>()];
    await window.go('/sign-in', { token });
    const note = (path: string, { status, text }: { status: number; text: string }) => {
      for (const [kind, value] of secrets) {
        const isFound = path.includes('/search?') ? JSON.parse(text).items.length > 0 : status === 200;
        if (path.includes(value) ? isFound : text.includes(value)) shown.add(kind);
      }
    };
    for (const path of reads) note(path, await admin(token, 'GET', `/agents/${id}${path}`));
    for (const path of pages) {
      const page = await window.go(`/agents/${id}${path}`);
      // The sign-in page would show nothing either.
      expect(page).toMatchObject({ status: 200, path: `/agents/${id}${path}` });
      note(path, page);
    }
    return [...shown];
  }

  expect(await shownAt('a', a.adminToken)).toEqual(
    expect.arrayContaining(['principal_id', 'account_id', 'task_id', 'media_buy_id', 'destination_ref']),
  );
  expect(await shownAt('b', b.adminToken)).toEqual([]);
  expect(calls.length).toBeGreaterThan(80);
  for (const [method, path] of calls) {
    const answer = await admin(b.adminToken, method, `/agents/a${path}`);
    expect(answer.status, path).toBe(401);
    expect(await admin(b.adminToken, method, `/agents/unknown${path}`), path).toEqual(answer);
  }

  const ofB = (await admin(b.adminToken, 'GET', '/agents/b/metrics')).text.split('\n').filter((l) => /^\w/.test(l));
  expect(ofB.filter((line) => !line.includes('agent="b"'))).toEqual([]);
  expect(ofB.filter((line) => line.startsWith('frontdesk_calls_total'))).toEqual([
    'frontdesk_calls_total{tool="get_principal",outcome="ok",agent="b"} 1',
  ]);
  expect((await admin(b.adminToken, 'GET', '/metrics')).status).toBe(401);
  expect((await admin(METRICS_TOKEN, 'GET', '/agents/b/v1/principals')).status).toBe(401);
  const { text: ofAll } = await admin(METRICS_TOKEN, 'GET', '/metrics');
  expect(ofAll).toMatch(/^frontdesk_calls_total\{tool="sync_accounts",outcome="ok",agent="a"\}/m);
  expect(ofAll).toMatch(/^frontdesk_agent_up\{agent="b"\} 1$/m);
  expect(ofAll).toMatch(/^process_cpu_seconds_total /m);
  expect(ofAll.match(/^# TYPE frontdesk_calls_total /gm)).toHaveLength(1);

  const aboutOwner = logs.filter((line) => JSON.stringify(line).includes(idOf.get('principal_id')!));
  expect(new Set(aboutOwner.map(({ agent }) => agent))).toEqual(new Set(['a']));
  expect(logs.filter(({ agent }) => !agent)).toEqual([]);
}, 120_000);

test("a key, an access token or a session of one agent's is no good at another", async () => {
  const key = generateSigningKey('ecdsa-p256-sha256');
  const issuer: string = await serve(({ url }) =>
    Response.json(url.endsWith('/keys') ? { keys: [key.publicJwk] } : { issuer, jwks_uri: `${issuer}/keys` }),
  );
  const clock = testClock();
  const oauth = { issuers: [{ issuer, tokens: [{ kind: 'buyer_agent', subject: 'client' }] }] };
  const agents = await startAgents({ oauth, agents: { a: await agentAt('a'), b: await agentAt('b') } }, { clock });
  const claims = { iss: issuer, aud: urlOf('a'), sub: 'bot', client_id: 'bot', exp: clock() / 1000 + 600 };
  const token = await new SignJWT(claims).setProtectedHeader({ alg: 'ES256', kid: key.kid }).sign(key.privateKey);

  for (const credential of [(await agents.buyer('a')).key, token]) {
    const at = async (id: string) =>
      (await agents.client(id, credential).rpc('tools/call', { name: 'get_principal' })).status;
    expect([await at('a'), await at('b')]).toEqual([200, 401]);
  }
  const window = agents.browser();
  expect(await window.go('/sign-in', { token: await agents.staff('a') })).toMatchObject({ path: '/agents/a/' });
  expect(await window.go('/agents/b/principals')).toMatchObject({ path: '/sign-in' });
  const form = { name: 'Intruder', kind: 'operator' };
  expect(await window.go('/agents/b/actions/create-principal', form)).toMatchObject({ status: 401 });
  expect((await agents.deployment.agent('b').principals.list({})).items).toEqual([]);
});

test("a share's link, token and file URLs are no good at another agent", async () => {
  const { add, buyer, deployment } = await network();
  const config = { destinations: { delta_sharing: {} } };
  const [a] = [await add('a', { config }), await add('b', { config })];
  const reporting_destinations = [{ ...SHARE, accepted_verification_profiles: ['native_commit'] }];
  const [owner, other] = [await buyer('a'), await buyer('b')];
  for (const one of [owner, other]) await one.sync({ reporting_destinations });
  const [{ destination_ref }] = (await owner.read()).configuration.reporting_destinations;

  /** Sends it to the other agent first, and returns its own agent's answer. */
  async function onlyAtHome(url: string, refusal: number, init?: RequestInit) {
    expect((await deployment.fetch(new Request(url.replace(urlOf('a'), urlOf('b')), init))).status).toBe(refusal);
    const answer = await deployment.fetch(new Request(url, init));
    expect(answer.status).toBe(200);
    return answer.text();
  }

  const invitation: any = await a.admin('POST', `/v1/destinations/${destination_ref}/invitation`);
  const profile = JSON.parse(await onlyAtHome(JSON.parse(invitation.text).activation_url, 404, { method: 'POST' }));
  const query = { method: 'POST', headers: { authorization: `Bearer ${profile.bearerToken}` }, body: '{}' };
  const lines = await onlyAtHome(
    `${profile.endpoint}/shares/reports/schemas/adcp-setup/tables/proof/query`,
    401,
    query,
  );
  await onlyAtHome(JSON.parse(lines.trim().split('\n').at(-1)!).file.url, 403);
});

test("a cursor from one agent's admin call shows nothing of that agent at another", async () => {
  const { add, admin } = await network();
  const [a, b] = [await add('a', { sandbox: true }), await add('b', { sandbox: true })];
  const owners = await newTenants(a, 2);
  await newTenants(b, 1);
  const secrets = owners
    .flatMap(({ identifiers }) => [...identifiers.values()])
    .filter((id) => /_[\w-]{16,}$/.test(id));

  const { paths } = JSON.parse((await admin(a.adminToken, 'GET', '/agents/a/openapi.json')).text);
  const atHome = await admin(a.adminToken, 'GET', '/agents/a/v1/principals');
  expect(secrets.filter((id) => atHome.text.includes(id))).not.toEqual([]);
  const tried: string[] = [];
  for (const path of Object.keys(paths).filter((one) => paths[one].get && !one.includes('{') && !one.includes('.'))) {
    const first = await admin(a.adminToken, 'GET', `/agents/a${path}?limit=1`);
    const cursor = first.text.startsWith('{') && JSON.parse(first.text).next_cursor;
    if (!cursor) continue;
    tried.push(path);
    const { status, text } = await admin(b.adminToken, 'GET', `/agents/b${path}?${new URLSearchParams({ cursor })}`);
    expect([200, 400], path).toContain(status);
    expect(secrets.filter((id) => text.includes(id))).toEqual([]);
  }
  expect(tried).toEqual(expect.arrayContaining(['/v1/principals', '/v1/accounts', '/v1/tasks', '/v1/buys']));
}, 120_000);

test('a job runs in its own agent, and what one has sealed does not open in another, though they share a secret', async () => {
  const ran: string[] = [];
  const probe = defineModule({
    name: 'probe',
    setup({ agentUrl, jobs, transaction, seal, unseal }) {
      const job = defineJob<string>({
        kind: 'probe',
        run: ({ payload }) => void ran.push(`${payload} at ${agentUrl}`),
      });
      const add = (from: string) => transaction((tx) => jobs.add(tx, job, from, { key: 'the same key' }));
      return { jobs: [job], add, seal, unseal };
    },
  });
  const config = { agents: { a: await agentAt('a'), b: await agentAt('b') } };
  const { deployment } = await startAgents(config, {
    jobs: true,
    clock: Date.now,
    agent: () => ({ modules: [probe] }),
  });
  const [a, b] = [deployment.agent('a').module(probe), deployment.agent('b').module(probe)];

  await Promise.all([a.add('a'), b.add('b')]);
  await expect
    .poll(() => ran.toSorted(), { timeout: 20_000 })
    .toEqual(['a', 'b'].map((id) => `${id} at ${urlOf(id)}/mcp`));
  expect(a.unseal(a.seal('a secret', 'row'), 'row')).toBe('a secret');
  expect(() => b.unseal(a.seal('a secret', 'row'), 'row')).toThrow();
});

test("an agent's webhooks go to its own subscribers, and verify under its keys alone", async () => {
  const { add, buyer, deployment } = await network();
  const [a, b] = [await add('a'), await add('b')];
  const [ofA, ofB] = [await startReceiver(), await startReceiver()];
  await (await buyer('a')).sync({ notification_configs: [ofA.subscriber()] });
  await (await buyer('b')).sync({ notification_configs: [ofB.subscriber()] });
  const { routeId } = await a.frontdesk.transaction(async (tx) => {
    const { rows } = await sql<any>`select route_id as "routeId" from subscribers`.execute(tx);
    return rows[0];
  });

  expect((await b.admin('POST', `/v1/subscribers/${routeId}/test`)).status).toBe(404);
  expect((await a.admin('POST', `/v1/subscribers/${routeId}/test`)).status).toBe(200);
  await b.runJobs();
  expect(ofA.events).toEqual([]);
  await a.runJobs();
  expect([ofA.events.length, ofB.events.length]).toEqual([1, 0]);

  const keysOf = async (id: string) => ({
    url: await serve(() => deployment.fetch(new Request(`${urlOf(id)}/.well-known/jwks.json`))),
  });
  await verified(await keysOf('a'), ofA.events[0]!);
  await expect(verified(await keysOf('b'), ofA.events[0]!)).rejects.toThrow();
});

test('a request signed for one agent cannot be sent on to another that knows the same buyer', async () => {
  const { add, client, clock } = await network();
  const key = keyNamed('one');
  const site = await startAgentSite([key]);
  for (const id of ['a', 'b']) {
    await (await add(id, { config: { request_signing: {} } })).frontdesk.agents.onboard({ agent_url: site.url });
  }
  const body = toolCall('get_principal');
  async function statusOf(signedFor: string, sentTo: string) {
    const headers = signRequest({ url: `${urlOf(signedFor)}/mcp`, body: Buffer.from(body), key, now: clock() });
    return (await client(sentTo).post(body, headers)).status;
  }
  expect([await statusOf('a', 'b'), await statusOf('a', 'a'), await statusOf('b', 'b')]).toEqual([401, 200, 200]);
});
