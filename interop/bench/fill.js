// Makes a large database out of a small one, by copying rows that the product wrote.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import pg from 'pg';
import { pino } from 'pino';
import { build } from 'rolldown';
import { ACCOUNT } from './load.js';

const HOUR = 3_600_000;
const CALLERS = 500;
const HANGING = 100;

// Scrambled, so that neighbours in time are not neighbours in an index. The first makes the id, the second its SQL.
const idOf = (prefix, n) => `${prefix}_${1e10 + ((n * 2654435761) % 2 ** 32)}`;
const id = (prefix, n = 'n') => `'${prefix}_' || (10000000000 + (${n}) * 2654435761 % 4294967296)`;

// 32 hex digits, as in the product's own ids. PostgreSQL has `md5`, and `connect` gives SQLite one.
const md5 = (text) => createHash('md5').update(text).digest('hex');
const buyOf = (n) => `mb_${md5(`buy ${n}`)}`;
const brandOf = (n) => `${md5(`brand ${n}`).slice(0, 10)}.example`;
const SEARCHED = `'trace_id\n' || md5('trace ' || n) || '\nmb_' || md5('buy ' || n) || '\n'`;

/** A plain connection, with one method for both engines. */
export async function connect({ data, database }) {
  if (database) {
    const client = new pg.Client(database);
    await client.connect();
    return { rows: async (text, values) => (await client.query(text, values)).rows, close: () => client.end() };
  }
  // Otherwise SQLite ignores the request to fill without a journal.
  const file = new Sqlite(join(data, 'frontdesk.db')).unsafeMode().function('md5', md5);
  return {
    async rows(text, values = []) {
      const statement = file.prepare(text);
      return statement.reader ? statement.all(values) : void statement.run(values);
    },
    close: () => file.close(),
  };
}

/** For each table: how many copies, of which row, and the SQL of the columns that differ in copy `n`. */
function copies({ principals, model, heavy }) {
  const many = principals * 10;
  const ofModel = `principal_id = '${model.principalId}'`;
  const owner = (n) => ({ principal_id: id('prin', n), account_id: id('acct', n) });
  const spread = owner(`n % ${principals}`);
  const lane = `n % ${HANGING}`;
  const at = `${Date.now() - 2 * HOUR} + n`;
  const orHeavy = (value, column) => `case when n % 10 = 0 then '${value}' else ${spread[column]} end`;
  const ifOpen = (open, ended) => `case when n / 10 % 10 = 0 then ${open} else ${ended} end`;
  const profile = `replace(profile, '${ACCOUNT.brand.domain}', substr(md5('brand ' || n), 1, 10) || '.example')`;
  return [
    [
      'principals',
      principals,
      `id = '${model.principalId}'`,
      { id: id('prin'), name: "'Buyer ' || md5('name ' || n)" },
    ],
    ['api_keys', principals, ofModel, { id: id('key'), principal_id: id('prin'), hash: `${id('hash')} || hash` }],
    ['accounts', principals, `id = '${model.accountId}'`, { id: id('acct'), provisioned_by: id('prin'), profile }],
    ['grants', principals, ofModel, owner('n')],
    ['subscribers', principals, ofModel, { route_id: id('route'), ...owner('n') }],
    [
      'tasks',
      many,
      ofModel,
      {
        handle: id('nt'),
        task_id: id('task'),
        context_id: id('ctx'),
        principal_id: orHeavy(heavy.principalId, 'principal_id'),
        account_id: orHeavy(heavy.accountId, 'account_id'),
        status: ifOpen('status', "'completed'"),
        waiting_for: ifOpen('waiting_for', 'null'),
        ended_at: ifOpen('null', at),
        created_at: at,
        updated_at: at,
        search: SEARCHED,
      },
    ],
    ['task_history', many, `handle in (select handle from tasks where ${ofModel})`, { handle: id('nt') }],
    ['claims', many, ofModel, { id: `${id('c')} || id`, ...spread }],
    ['audit_log', many, ofModel, { id: undefined, at, principal_id: spread.principal_id, subject: id('task') }],
    [
      'deliveries',
      many,
      ofModel,
      { id: id('dlv'), ...owner(lane), route_id: id('route', lane), notification_id: id('ntf'), created_at: at },
    ],
    [
      // They are retries to endpoints that hang, and half of them are overdue.
      'jobs',
      many,
      `lane like '${model.principalId} endpoint:%'`,
      {
        id: undefined,
        lane: `${id('prin', lane)} || substr(lane, ${model.principalId.length + 1})`,
        payload: `'{"deliveryId":"' || ${id('dlv', lane)} || '"}'`,
        run_at: `${at} + case when n < ${many / 2} then 0 else ${6 * HOUR} end`,
        lease: 'null',
        failing: '1',
      },
    ],
  ];
}

async function copyRows(where, plan) {
  const db = await connect(where);
  const speedUp = where.database
    ? ["set maintenance_work_mem = '512MB'", 'set session_replication_role = replica']
    : ['pragma journal_mode = off', 'pragma synchronous = off', 'pragma cache_size = -1000000'];
  for (const setting of speedUp) await db.rows(setting);

  for (const [table, count, original, changes] of copies(plan)) {
    const [row] = await db.rows(`select * from ${table} where ${original} limit 1`);
    const columns = Object.keys(row).filter((column) => !(column in changes) || changes[column]);
    const indexes = await db.rows(
      where.database
        ? `select indexname as name, indexdef as sql from pg_indexes where tablename = '${table}' and indexname not like '%key'`
        : `select name, sql from sqlite_master where type = 'index' and tbl_name = '${table}' and sql is not null`,
    );
    for (const { name } of indexes) await db.rows(`drop index ${name}`);
    await db.rows(`
      with recursive numbers (n) as (select cast(0 as bigint) union all select n + 1 from numbers where n < ${count - 1}),
        original as materialized (select * from ${table} where ${original} limit 1)
      insert into ${table} (${columns}) select ${columns.map((column) => changes[column] ?? column)}
      from original cross join numbers`);
    for (const { sql } of indexes) await db.rows(sql);
  }
  // What autovacuum would have done while the rows gathered. SQLite gets no statistics, as in production.
  if (where.database) for (const chore of ['vacuum analyze', 'checkpoint']) await db.rows(chore);
  await db.close();
}

/** The package does not export its store or its vault, so they are built from the source. */
async function fromSource(name) {
  const root = join(import.meta.dirname, '../..');
  const dir = join(root, 'node_modules/.cache/frontdesk-bench');
  const input = join(root, `src/platform/store/${name}.ts`);
  await build({ input, external: /^[^./]/, platform: 'node', output: { dir, entryFileNames: '[name].mjs' } });
  return import(join(dir, `${name}.mjs`));
}

/** A sealed value opens only in its own row, so the copies that will be opened are sealed again. */
async function revive(where, { principals, model }) {
  const [{ createStore }, { createVault }] = [await fromSource('store'), await fromSource('vault')];
  const store = createStore(where.database ?? join(where.data, 'frontdesk.db'), pino({ level: 'silent' }));
  const vault = createVault(store);
  await vault.unlock({ current: JSON.parse(readFileSync(join(where.data, 'secrets.json'))).secret });

  async function reseal(tx, [table, key, column], ids) {
    const rows = tx.selectFrom(table).selectAll();
    const original = await rows.where('principal_id', '=', model.principalId).executeTakeFirstOrThrow();
    const text = vault.open(original[column], original[key]);
    for (const one of ids)
      await tx.updateTable(table).set(column, vault.seal(text, one)).where(key, '=', one).execute();
  }

  const firstIds = (prefix, length) => Array.from({ length }, (_, n) => idOf(prefix, n));
  const callers = Array.from({ length: Math.min(CALLERS, principals / 10) }, (_, index) => {
    const n = index * Math.max(10, principals / CALLERS) + 1;
    const task = n + (index % 10) * principals;
    const ids = { principalId: idOf('prin', n), accountId: idOf('acct', n), keyId: idOf('key', n) };
    // Every tenth task is the heavy principal's.
    const texts = { brand: brandOf(n), buyId: buyOf(task), heavyBuyId: buyOf(task - 1) };
    return { ...ids, ...texts, buyer_key: `fdk_${n}`, taskId: idOf('task', task), handle: idOf('nt', task) };
  });
  await store.transaction(async (tx) => {
    await reseal(tx, ['deliveries', 'id', 'body'], firstIds('dlv', HANGING));
    await reseal(tx, ['tasks', 'handle', 'detail'], [...firstIds('nt', 2000), ...callers.map(({ handle }) => handle)]);
    for (const { keyId, buyer_key } of callers) {
      const hash = createHash('sha256').update(buyer_key).digest('hex');
      await tx.updateTable('api_keys').set({ hash }).where('id', '=', keyId).execute();
    }
  });
  await store.close();
  return callers;
}

/**
 * Adds `principals` copies of `model`, with ten tasks and ten queued webhooks for each. `heavy` gets a tenth of the
 * tasks. Returns principals from all over the tables, each with a key and a task.
 */
export async function fill(where, plan) {
  await copyRows(where, plan);
  return revive(where, plan);
}
