import { expect, test } from 'vitest';
import { rowsIn, signedIn, submit } from '../console/support.ts';
import { runCli } from '../support/cli.ts';
import { ARCHIVE, DAILY, DAY, FIRST_PERIOD, HOUR, ROWS, reportingSeller } from './support.ts';

/** Two periods are owed, the second is supplied, and their retention is long over. */
async function neglected() {
  const stage = await reportingSeller({ reports: [DAILY] });
  const { seller, account, config } = stage;
  const publish = (period: string) =>
    seller.frontdesk.reports.publish({ report: 'daily', accountId: account.id, period, rows: ROWS, final: true });
  await account.bind([config()]);
  await seller.advance(FIRST_PERIOD);
  await account.bind([config(undefined, { active: false })]);
  await seller.advance(DAY);
  await publish('2026-08-27');
  await seller.advance(DAY);
  await seller.advance(100 * DAY);
  const { periods } = await account.ledger();
  return { ...stage, publish, periods, id: periods[0]?.reporting_obligation_id as string };
}

test('a period that was never supplied stays late past its retention, and is delivered when it is', async () => {
  const { seller, account, publish, periods, manifests } = await neglected();
  expect(periods).toMatchObject([{ period: { start: '2026-08-26T00:00:00.000Z' }, health: 'action_required' }]);
  expect(await account.summary()).toMatchObject({
    health: 'action_required',
    issues: expect.arrayContaining([expect.objectContaining({ code: 'REPORT_OVERDUE' })]),
  });

  const { changes_checkpoint } = await account.ledger();
  await publish('2026-08-26');
  await seller.runJobs();
  expect(manifests()).toHaveLength(2);
  expect(await account.summary()).toMatchObject({ issues: [] });
  expect((await account.ledger({ changes_after: changes_checkpoint })).periods).toMatchObject([{ health: 'complete' }]);
});

test.each(['library', 'admin call', 'command', 'console'])(
  'staff waive a period by the %s, and it goes',
  async (way) => {
    const { seller, account, id } = await neglected();
    const why = { reason: 'Agreed with the buyer' };
    const env = { ...process.env, FRONTDESK_ADMIN_URL: seller.adminUrl, FRONTDESK_ADMIN_TOKEN: seller.adminToken };
    if (way === 'library') await seller.frontdesk.reports.waive(id, why);
    if (way === 'admin call') await seller.admin('POST', `/v1/reports/obligations/${id}/waive`, why);
    if (way === 'console') await submit(await signedIn(seller), `/reports/${id}`, 'waive', why);
    if (way === 'command') {
      expect((await runCli(['reports', 'list', '--health', 'late'], { env })).stdout).toContain(id);
      expect(await runCli(['reports', 'waive', id, '--reason', why.reason], { env })).toMatchObject({ code: 0 });
    }

    expect(await account.summary()).toMatchObject({ issues: [] });
    expect((await seller.frontdesk.reports.history(id)).obligation).toMatchObject([{ health: 'waiting', issues: [] }]);
    expect((await seller.admin('GET', '/v1/audit')).body.items).toContainEqual(
      expect.objectContaining({ action: 'report.waived', subject: id, details: why }),
    );
    await seller.advance(91 * DAY);
    expect(await rowsIn(seller, 'report_obligations')).toBe(0);
  },
);

test('rows that come after a waiver are delivered, and what is not late cannot be waived', async () => {
  const { seller, id, publish, manifests } = await neglected();
  await seller.frontdesk.reports.waive(id, { reason: 'Lost' });
  await publish('2026-08-26');
  await seller.runJobs();
  expect(manifests()).toHaveLength(2);
  await expect(seller.frontdesk.reports.waive(id, { reason: 'Lost' })).rejects.toThrow('this one is complete');
});

test('a delivery that never succeeded stays late once its retries have ended', async () => {
  const { seller, account, config, storage } = await reportingSeller({ config: { reporting: { retention_days: 1 } } });
  await account.bind([config()]);
  await seller.advance(13 * HOUR);
  await account.bind([config(undefined, { active: false })]);
  storage.write = () => Promise.reject(new Error('down'));
  for (let step = 0; step < 5; step++) await seller.advance(2 * DAY);
  expect((await account.ledger()).periods).toMatchObject([
    { issues: [{ code: 'DELIVERY_FAILED' }], materialization_count: 2 },
  ]);
});

test.each([
  ['first rows', undefined],
  ['restated rows', { rows: ROWS.slice(1), final: false }],
])('%s of a long-stopped feed are delivered once a loss that nothing announces has ended', async (_name, earlier) => {
  const { seller, account, config, manifests } = await reportingSeller({
    reports: [DAILY],
    config: { reporting: { retention_days: 5 } },
  });
  const period = { report: 'daily', accountId: account.id, period: '2026-08-26' };
  const feed = config(undefined, { required_finality: 'snapshot' });
  await account.bind([feed]);
  await seller.advance(FIRST_PERIOD - 2 * HOUR);
  await account.bind([{ ...feed, active: false }]);
  await seller.advance(4 * DAY);
  if (earlier) await seller.frontdesk.reports.publish({ ...period, ...earlier });
  await seller.runJobs();
  await seller.advance(3 * DAY);
  const before = manifests().length;

  let granted: { account_id: string; name: string; status: 'active' }[] = [];
  const lookup = { find: async () => granted[0], list: async () => granted };
  const restarted = await seller.restart({ accounts: { lookup } });
  await restarted.frontdesk.reports.publish({ ...period, rows: ROWS, final: true });
  for (let step = 0; step < 2; step++) await restarted.advance(HOUR);
  expect(manifests()).toHaveLength(before);

  granted = [{ account_id: account.id, name: 'Acme', status: 'active' }];
  await restarted.advance(HOUR);
  expect(manifests()).toHaveLength(before + 1);
});

test("rows wait for a buyer's suspended destination for the retention, and no longer", async () => {
  const { seller, buyer, account, config, manifests } = await reportingSeller({
    config: { reporting: { retention_days: 5 } },
  });
  await account.bind([config()]);
  await buyer.sync({ reporting_destinations: [{ ...ARCHIVE, active: false }] });
  await seller.advance(FIRST_PERIOD);
  for (let day = 0; day < 7; day++) await seller.advance(DAY);
  await buyer.sync({ reporting_destinations: [ARCHIVE] });
  await seller.runJobs();
  expect(manifests()).toHaveLength(6);
});
