import { rmSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { decodeTable, TABLE_FORMATS } from '../../src/platform/tabular/formats.ts';
import { sha256Hex } from '../../src/protocol/json.ts';
import { localPath } from '../support/buckets.ts';
import { gate } from '../support/scenes.ts';
import {
  ARCHIVE,
  configFor,
  DAY,
  FIRST_PERIOD,
  filesIn,
  HOUR,
  MINUTE,
  manifestsIn,
  openAccount,
  ROWS,
  readyBucket,
  reportingSeller,
} from './support.ts';

const outcomes = (ledger: any) => ledger.materializations.map((one: any) => one.failure_code ?? one.status);

test.each(TABLE_FORMATS)('two accounts arrive in one bucket as %s, each manifest last', async (format) => {
  const { seller, buyer, account, config, storage, manifests } = await reportingSeller();
  const written: string[] = [];
  storage.write = (key, _body, write) => write().then(() => void written.push(key));
  const accounts = [account, await openAccount(buyer, 'other.example')];
  for (const one of accounts) await one.bind([config(`analytics.local.${format}`)]);
  await seller.advance(FIRST_PERIOD);

  expect(manifests()).toHaveLength(2);
  const files = filesIn(seller.dataDir);
  const { host } = new URL(seller.url);
  for (const { id, ledger } of accounts) {
    const { periods, revisions, materializations } = await ledger();
    const [{ resource, verification }] = materializations;
    const manifest = JSON.parse(`${files.get(resource.location)}`);
    const [file] = manifest.files;
    expect(periods).toMatchObject([{ health: 'complete', expected_at: '2026-08-27T04:00:00.000Z' }]);
    expect(resource.location).toMatch(`${host.replace(':', '~3a')}/${id}/feed/v1/20260826T000000Z/rrev_`);
    expect(sha256Hex(files.get(resource.location)!)).toBe(resource.manifest_sha256);
    expect(sha256Hex(files.get(file.object_ref)!)).toBe(file.sha256);
    expect(written.filter((key) => key.includes(id))).toEqual([
      file.object_ref,
      file.object_ref.replace(/part-.*/, 'revision.json'),
      resource.location,
    ]);
    const totals = [{ value: '5' }, { value: '8.00', unit: 'USD' }];
    for (const claim of [manifest, revisions[0], verification])
      expect(claim).toMatchObject({ row_count: 2, control_totals: totals });

    const rows = [];
    for await (const batch of decodeTable(format, files.get(file.object_ref)!)) rows.push(...batch);
    expect(rows).toEqual([
      { seller: host, account_id: id, ...ROWS[1], impressions: '2', spend: '3.50', note: null },
      { seller: host, account_id: id, ...ROWS[0], impressions: '3', spend: '4.50' },
    ]);
  }
});

test('an empty period still gets a revision and a file, and the id .. stays inside the folder', async () => {
  const { seller, account, config, source, manifests } = await reportingSeller();
  source.read = () => ({ rows: [], final: true });
  await account.bind([config('analytics.local.csv', { delivery_config_id: '..' })]);
  await seller.advance(FIRST_PERIOD);
  expect(manifests()).toMatchObject([
    {
      row_count: 0,
      control_totals: [{ value: '0' }, { value: '0.00' }],
      files: [{ object_ref: expect.stringContaining(`${account.id}/~2e~2e/v1/`) }],
    },
  ]);
});

describe('the kill switches', () => {
  test('one suspension stops every generation and account, and resuming catches up', async () => {
    const { seller, buyer, account, config, offerings, manifests } = await reportingSeller();
    await account.bind([config()]);
    const moved = { ...ARCHIVE, location: 'local://moved/' };
    const second = await openAccount(buyer, 'other.example');
    await second.bind([configFor(offerings['daily.analytics.local.csv'], await readyBucket(seller, buyer, moved))]);
    const delivered = () => [manifests().length, manifestsIn(seller.dataDir, moved.location).length];
    await seller.advance(FIRST_PERIOD);

    await buyer.sync({ reporting_destinations: [{ ...moved, active: false }] });
    const [{ issues }] = await account.bindings();
    expect(issues).toMatchObject([
      { code: 'CONFIGURATION_REQUIRED', issue_id: expect.stringMatching(/^destination_suspended/) },
    ]);
    await seller.advance(3 * DAY);
    expect(delivered()).toEqual([1, 1]);
    expect(await account.bindings()).toMatchObject([{ state: 'action_required', issues }]);
    expect(await second.summary()).toMatchObject({
      health: 'action_required',
      obligation_counts: { complete: 1, action_required: 3 },
    });

    await buyer.sync({ reporting_destinations: [moved] });
    await seller.runJobs();
    expect(delivered()).toEqual([4, 4]);
    expect(await second.summary()).toMatchObject({ health: 'healthy', data_through: '2026-08-30T00:00:00.000Z' });

    await buyer.sync({ reporting_destinations: [{ ...moved, active: false }] });
    expect((await account.bindings())[0].issues[0].issue_id).not.toBe(issues[0].issue_id);
  });

  type Stage = Awaited<ReturnType<typeof reportingSeller>>;
  test.each<[string, (stage: Stage) => Promise<unknown>]>([
    ['DESTINATION_SUSPENDED', ({ buyer }) => buyer.sync({ reporting_destinations: [{ ...ARCHIVE, active: false }] })],
    ['ACCOUNT_UNAVAILABLE', ({ seller, buyer }) => seller.frontdesk.principals.disable(buyer.id)],
    ['DESTINATION_REVOKED', ({ buyer }) => buyer.sync({ reporting_destinations: [] })],
    [
      'ACCOUNT_UNAVAILABLE',
      ({ seller, account, buyer }) => seller.admin('DELETE', `/v1/accounts/${account.id}/grants/${buyer.id}`),
    ],
  ])('%s in the middle of a delivery keeps it from committing, and ends the rest', async (code, pull) => {
    const stage = await reportingSeller();
    const { seller, account, config, storage, manifests } = stage;
    await account.bind([config()]);
    storage.write = async (_key, _body, write) => {
      await pull(stage);
      await write();
    };
    await seller.advance(FIRST_PERIOD);
    await seller.advance(2 * DAY);

    expect([filesIn(seller.dataDir).size, manifests()]).toEqual([1, []]);
    const { items } = await seller.frontdesk.reports.obligations();
    const { materialization } = await seller.frontdesk.reports.history(items.at(-1)!.reporting_obligation_id);
    expect(materialization).toMatchObject([{ status: 'failed', failure_code: code }]);
  });

  test('a delivery that is held back for a moment, too short for any review to see, is made all the same', async () => {
    const { seller, buyer, account, config, storage, manifests } = await reportingSeller();
    const { reports } = seller.frontdesk;
    await account.bind(['one', 'other'].map((delivery_config_id) => ({ ...config(), delivery_config_id })));
    async function failures() {
      const { items } = await reports.obligations();
      const histories = await Promise.all(items.map(({ reporting_obligation_id: id }) => reports.history(id)));
      return histories.flatMap(({ materialization }) => materialization.flatMap((one) => one.failure_code ?? []));
    }
    // No review runs until both deliveries have ended, and the second outlasts the suspension that stops the first.
    const suspended = gate();
    const steps = [
      () => suspended.pass(),
      async () => {
        await buyer.sync({ reporting_destinations: [{ ...ARCHIVE, active: false }] });
        suspended.open();
        await expect.poll(failures, { timeout: 20_000 }).toEqual(['DESTINATION_SUSPENDED']);
        await buyer.sync({ reporting_destinations: [ARCHIVE] });
      },
    ];
    storage.write = async (key, _body, write) => {
      if (key.includes('/part-')) await steps.shift()?.();
      await write();
    };
    await seller.advance(FIRST_PERIOD);
    expect(await failures()).toEqual(['DESTINATION_SUSPENDED']);

    await seller.advance(HOUR / 2);
    expect(manifests()).toHaveLength(2);
  });

  test('a lost account is not even asked about, and catches up if it is granted again', async () => {
    const { seller, buyer, account, config, source, manifests } = await reportingSeller();
    await account.bind([config()]);
    const grant = `/v1/accounts/${account.id}/grants/${buyer.id}`;
    await seller.admin('DELETE', grant);
    const { read } = source;
    source.read = () => expect.unreachable();
    await seller.advance(FIRST_PERIOD + DAY);
    expect((await seller.frontdesk.reports.obligations()).items).toEqual([]);

    source.read = read;
    await seller.admin('PUT', grant);
    await seller.advance(5 * MINUTE);
    expect(manifests()).toHaveLength(2);
  });

  test('nothing is written once the marker is gone', async () => {
    const { seller, buyer, account, config, ref } = await reportingSeller({
      config: { destinations: { recheck_seconds: 1e6 } },
    });
    await account.bind([config()]);
    rmSync(localPath(seller.dataDir, `${ARCHIVE.location}_adcp/proof/${ref}`));
    await seller.advance(FIRST_PERIOD);
    expect(filesIn(seller.dataDir).size).toBe(0);
    expect((await buyer.read()).configuration.reporting_destinations[0].state).toBe('action_required');
    const ledger = await account.ledger();
    expect([outcomes(ledger), ledger.periods[0].issues[0].code]).toEqual([['ACCESS_DENIED'], 'ACCESS_REQUIRED']);
  });
});

test('an outage fails the attempt, and a new one delivers the same revision', async () => {
  const { seller, account, config, storage, manifests } = await reportingSeller();
  await account.bind([config()]);
  const { write } = storage;
  storage.write = () => Promise.reject(new Error('The storage is down'));
  await seller.advance(FIRST_PERIOD + 4 * HOUR);
  expect(await account.summary()).toMatchObject({ health: 'delayed', issues: [{ code: 'DELIVERY_FAILED' }] });

  storage.write = write;
  await seller.advance(MINUTE);
  const ledger = await account.ledger();
  expect(outcomes(ledger)).toEqual(['PROVIDER_UNAVAILABLE', 'delivered']);
  expect([ledger.materializations[1].attempt, ledger.revisions.length, manifests().length]).toEqual([2, 1, 1]);
});

test('a commit whose answer was lost is found again, not repeated', async () => {
  const { seller, account, config, storage, manifests } = await reportingSeller();
  await account.bind([config()]);
  let writes = 0;
  storage.write = async (key, _body, write) => {
    writes++;
    await write();
    if (key.endsWith('manifest.json')) throw new Error('The connection broke');
  };
  await seller.advance(FIRST_PERIOD);
  await seller.advance(MINUTE);
  expect([outcomes(await account.ledger()), manifests().length, writes]).toEqual([['delivered'], 1, 3]);
});

test('a file that reads back changed is never committed', async () => {
  const { seller, account, config, storage, manifests } = await reportingSeller();
  await account.bind([config()]);
  storage.write = (_key, [bytes], write) => write([Buffer.from(`${bytes}`.replace('3.50', '9.50'))]);
  await seller.advance(FIRST_PERIOD);
  expect([outcomes(await account.ledger()), manifests()]).toEqual([['VERIFICATION_FAILED'], []]);
});

test('staff can deliver a period again, but not past a suspension', async () => {
  const { seller, buyer, account, config, manifests } = await reportingSeller();
  await account.bind([config()]);
  await seller.advance(FIRST_PERIOD);
  const { items } = (await seller.admin('GET', '/v1/reports/obligations?health=complete')).body;
  const redeliver = () => seller.admin('POST', `/v1/reports/obligations/${items[0].reporting_obligation_id}/redeliver`);
  expect((await redeliver()).body).toMatchObject({ attempt: 2, status: 'pending' });
  await seller.runJobs();
  expect(manifests()).toHaveLength(2);

  await buyer.sync({ reporting_destinations: [{ ...ARCHIVE, active: false }] });
  expect(await redeliver()).toMatchObject({
    status: 409,
    body: { error: { message: 'Cannot deliver: destination suspended.' } },
  });
});

test('a redelivery that fails leaves the period late, and is retried until it arrives', async () => {
  const { seller, account, config, storage, manifests } = await reportingSeller();
  await account.bind([config()]);
  await seller.advance(FIRST_PERIOD + 5 * HOUR);
  const [{ reporting_obligation_id: id }] = (await account.ledger()).periods;
  const { write } = storage;
  storage.write = () => Promise.reject(new Error('The bucket is down.'));

  await seller.frontdesk.reports.redeliver(id);
  await seller.runJobs();
  expect((await account.ledger()).periods).toMatchObject([
    { health: 'delayed', issues: [{ code: 'DELIVERY_FAILED' }] },
  ]);
  await seller.advance(7 * HOUR);
  expect((await account.ledger()).periods).toMatchObject([{ health: 'action_required' }]);
  storage.write = write;
  await seller.advance(HOUR);

  expect((await account.ledger()).periods).toMatchObject([{ health: 'complete', issues: [] }]);
  expect(manifests()).toHaveLength(2);
});

test.each(['principal', 'grant'])('reports go on at once when the %s is restored', async (lost) => {
  const { seller, buyer, account, config, manifests } = await reportingSeller();
  const { principals, accounts } = seller.frontdesk;
  await account.bind([config()]);
  await (lost === 'grant' ? accounts.revoke(account.id, buyer.id) : principals.disable(buyer.id));
  await seller.advance(FIRST_PERIOD);
  expect(manifests()).toHaveLength(0);

  await (lost === 'grant' ? accounts.grant(account.id, buyer.id) : principals.enable(buyer.id));
  await seller.runJobs();

  expect(manifests()).toHaveLength(1);
});

test('two replicas deliver each period once', async () => {
  const { seller, account, config, manifests } = await reportingSeller();
  const replica = await seller.replica({ config: { public_url: seller.url } });
  await account.bind([config()]);
  seller.clock.advance(FIRST_PERIOD + 9 * DAY);
  await seller.frontdesk.acceptClock();
  await Promise.all([seller.runJobs(), replica.runJobs(), account.summary()]);
  await seller.runJobs();
  const ledger = await account.ledger();
  expect([ledger.periods.length, ledger.revisions.length, ledger.materializations.length, manifests().length]).toEqual([
    10, 10, 10, 10,
  ]);
});
