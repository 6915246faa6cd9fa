// CI runs all the scenarios behind PgBouncer. These are the promises that only a pooler, or only its absence, can show.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import pg from 'pg';
import { beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { prepared } from '../../src/platform/store/prepared.ts';
import { createStore, type Store } from '../../src/platform/store/store.ts';
import { testClock } from '../../src/testing/index.ts';
import { book } from '../../test/store/support.ts';
import { unusedPort } from '../../test/support/dead-servers.ts';
import { SECRET, startSeller } from '../../test/support/seller.ts';
import { silentLog } from '../../test/support/store.ts';
import { inBackground, startDesk } from '../../test/tasks/support.ts';
import { startPostgres } from '../providers/postgres-server.ts';
import { workbench } from '../providers/servers.ts';

const patiently = { timeout: 60_000, interval: 100 };
const urls = { direct: '', pooled: '', oneConnection: '' };

beforeAll(async () => {
  const [server, bench, port] = [await startPostgres(), await workbench('pgbouncer'), await unusedPort()];
  const target = `host=127.0.0.1 port=${server.port} user=postgres dbname=postgres`;
  const settings = [
    ...['[databases]', `pooled = ${target}`, `single = ${target} pool_size=1`],
    ...['[pgbouncer]', 'listen_addr = 127.0.0.1', `listen_port = ${port}`, 'unix_socket_dir ='],
    ...['auth_type = any', 'pool_mode = transaction'],
  ];
  await writeFile(join(bench.folder, 'pgbouncer.ini'), settings.join('\n'));
  const user = process.getuid?.() === 0 ? ['--user', 'postgres'] : [];
  await bench.start('/usr/sbin/pgbouncer', [...user, 'pgbouncer.ini'], { port });
  urls.direct = `postgres://postgres@127.0.0.1:${server.port}/postgres`;
  urls.pooled = `postgres://postgres@127.0.0.1:${port}/pooled`;
  urls.oneConnection = `postgres://postgres@127.0.0.1:${port}/single`;
  return () => bench.close().then(server.close);
});

test.each(['direct', 'pooled'] as const)('a frozen replica loses its locks when connected %s', async (route) => {
  const config = { database: urls[route], database_schema: `frozen_${route}` };
  const migrations = { bookings: ['create table bookings (id text primary key)'] };
  const { frontdesk } = await startSeller({ mode: 'production', config, migrations });
  const frozen = spawn(process.execPath, [join(import.meta.dirname, 'frozen-replica.js'), JSON.stringify(config)], {
    env: { FRONTDESK_SECRET: SECRET },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  onTestFinished(() => void frozen.kill('SIGKILL'));
  expect(`${await once(frozen.stdout, 'data')}`).toBe('locked\n');

  await expect(frontdesk.transaction((tx) => book(tx, 'the last slot'))).resolves.toHaveLength(1);
  expect(frozen.exitCode).toBeNull();
});

test("agents on one server connection keep to their schemas, and leave nothing on it for the pooler's other clients", async () => {
  const agent = (database_schema?: string) =>
    startSeller({ live: true, config: { database: urls.oneConnection, database_schema } });
  // One has the default schema, and one a name that SQL reserves.
  const [plain, named] = [await agent(), await agent('user')];
  const [ours, theirs] = await Promise.all([plain.buyer(), named.buyer()]);
  const statusOf = async (seller: typeof plain, key: string) =>
    (await seller.client(key).rpc('tools/call', { name: 'list_accounts', arguments: {} })).status;
  const pairs = [plain, named].flatMap((seller) => [ours, theirs].map(({ key }) => statusOf(seller, key)));
  expect(await Promise.all(pairs)).toEqual([200, 401, 401, 200]);

  const other = new pg.Client(urls.oneConnection);
  await other.connect();
  onTestFinished(() => other.end());
  const { rows } = await other.query(`select current_setting('search_path') as path,
    current_setting('statement_timeout') as statement, current_setting('idle_in_transaction_session_timeout') as idle,
    'frontdesk' in (select pg_listening_channels()) as listens, (select count(*)::int from pg_prepared_statements) as statements`);
  expect(rows).toEqual([{ path: '"$user", public', statement: '0', idle: '0', listens: false, statements: 0 }]);
});

test('a replica that connects directly keeps its frequent statements parsed on the server', async () => {
  const store = createStore(urls.direct, silentLog);
  onTestFinished(() => store.close());
  const kept = prepared((db) => db.selectFrom('pg_prepared_statements' as any).select('statement'));
  expect(await kept(store.reader, {})).toEqual([{ statement: expect.stringContaining('pg_prepared_statements') }]);
});

test('behind a pooler a replica says that it polls, and still runs the work that another took', async () => {
  const config = { database: urls.pooled, database_schema: 'polls' };
  const { seller, submit } = await startDesk({ handler: inBackground }, { config, clock: testClock(Date.now()) });
  const worker = await seller.replica({ live: true });
  await vi.waitFor(() => expect(JSON.stringify(worker.logs)).toContain('as behind a pooler'), patiently);

  const task = await submit();
  await vi.waitFor(async () => expect((await task.read()).status).toBe('completed'), patiently);
});

test("a replica that connects directly hears another's hints, also those sent through a pooler", async () => {
  const [here, there] = [urls.direct, urls.pooled].map((url) => createStore(url, silentLog));
  onTestFinished(async () => void (await Promise.all([here!.close(), there!.close()])));
  const heard = vi.fn();
  here!.onHint('topic', heard);
  await vi.waitFor(async () => {
    await there!.transaction(async (tx) => there!.hint(tx, 'topic', 'subject'));
    expect(heard).toHaveBeenCalledWith('subject');
  }, patiently);
});

test('a hint that one replica is enough for wakes one of those that listen, and another once that has gone', async () => {
  const stores = [0, 1, 2, 3].map(() => createStore(urls.direct, silentLog));
  onTestFinished(async () => void (await Promise.all(stores.map((store) => store.close()))));
  const [web, ...workers] = stores as [Store, ...Store[]];
  const [reached, woken] = [new Set<Store>(), [] as Store[]];
  for (const worker of workers) {
    worker.onHint('all', () => reached.add(worker));
    worker.onHint('job', () => woken.push(worker));
  }
  const hint = (topic: string, subject = '') =>
    web.transaction(async (tx) => web.hint(tx, topic, subject, { oneIsEnough: topic === 'job' }));
  const reachAll = () =>
    vi.waitFor(async () => {
      await hint('all');
      expect(reached.size).toBe(workers.length);
    }, patiently);

  await reachAll();
  for (let job = 0; job < 20; job++) await hint('job', `${job}`);
  await vi.waitFor(() => expect(woken.length).toBeGreaterThanOrEqual(20), patiently);
  reached.clear();
  await reachAll();
  expect(woken).toHaveLength(20);

  await woken.at(-1)!.close();
  await vi.waitFor(async () => {
    await hint('job');
    expect(woken.length).toBeGreaterThan(20);
  }, patiently);
});
