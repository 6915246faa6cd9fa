import { expect, test, vi } from 'vitest';
import { DAY, HEADER, HOUR, refusal, startDelivery } from './scene.ts';

test('a poll gives exact sums by buy, package and day, over the days asked for', async () => {
  const { seller, book, upload } = await startDelivery();
  const { lines, packages, poll } = await book({ packages: 2 });
  await seller.advance(2 * DAY);
  await upload([
    `${HEADER},clicks`,
    `2027-03-01,${lines[0]},10,0.1,1`,
    `2027-03-01,${lines[1]},20,0.2,0`,
    `2027-03-02,${lines[0]},70,0.7,4`,
  ]);

  const all = await poll({ include_package_daily_breakdown: true, adcp_version: '3.2' });
  expect(all).toMatchObject({
    currency: 'USD',
    reporting_period: { start: '2027-03-01T00:00:00.000Z', end: '2027-03-03T12:00:00.000Z', timezone: 'UTC' },
    media_buy_deliveries: [
      {
        status: 'active',
        is_final: false,
        totals: { impressions: 100, spend: 1, clicks: 5, ctr: 0.05 },
        daily_breakdown: [
          { date: '2027-03-01', impressions: 30, spend: 0.3 },
          { date: '2027-03-02', impressions: 70, spend: 0.7 },
        ],
        by_package: [
          { package_id: packages[0], spend: 0.8, rate: 10, daily_breakdown: [{ spend: 0.1 }, { spend: 0.7 }] },
          { package_id: packages[1], spend: 0.2, pricing_model: 'cpm', currency: 'USD' },
        ],
      },
    ],
  });
  const first = await poll({ start_date: '2027-03-01', end_date: '2027-03-02', requested_metrics: ['spend'] });
  expect(first.media_buy_deliveries[0].totals).toEqual({ impressions: 30, spend: 0.3 });
  expect(await poll({ start_date: '2027-03-02', end_date: '2027-03-02' })).toMatchObject({
    errors: [{ code: 'VALIDATION_ERROR', field: 'start_date' }],
    media_buy_deliveries: [],
  });
  expect(await poll({ time_granularity: 'hourly' })).toMatchObject(refusal('UNSUPPORTED_GRANULARITY'));
});

test("days are those of the seller's zone, across a change of its clocks", async () => {
  const { book } = await startDelivery({ config: { accounts: { timezone: 'America/New_York' } } });
  const { poll } = await book();

  expect((await poll({ start_date: '2027-03-14', end_date: '2027-03-15' })).reporting_period).toMatchObject({
    start: '2027-03-14T05:00:00.000Z',
    end: '2027-03-15T04:00:00.000Z',
  });
});

test('spend is never added across currencies', async () => {
  const { buyer, book, upload } = await startDelivery();
  const [dollars, euros] = [await book(), await book({ currency: 'eur' })];
  await upload([`${HEADER},currency`, `2027-03-01,${dollars.line},1,5,USD`, `2027-03-01,${euros.line},1,7,EUR`]);

  const both = await buyer.call('get_media_buy_delivery', { adcp_version: '3.2' });
  expect([both.currency, both.aggregated_totals]).toEqual([undefined, undefined]);
  expect(both.media_buy_deliveries.map((one: any) => `${one.totals.spend} ${one.currency}`).sort()).toEqual([
    '5 USD',
    '7 EUR',
  ]);
  expect(await buyer.call('get_media_buy_delivery', { adcp_version: '3.1' })).toMatchObject(
    refusal('VALIDATION_ERROR'),
  );
  expect(await euros.poll({ adcp_version: '3.1' })).toMatchObject({ currency: 'EUR', aggregated_totals: { spend: 7 } });
});

test("another account's buy is as unknown as one that does not exist", async () => {
  const { book, customer } = await startDelivery();
  const theirs = await book();
  const rival = await customer('rival');
  const own = await rival.book();
  const ask = (...media_buy_ids: string[]) => rival.buyer.call('get_media_buy_delivery', { media_buy_ids });

  expect(await ask(theirs.media_buy_id)).toEqual(await ask('mb_none'));
  expect(await ask(own.media_buy_id, theirs.media_buy_id)).toMatchObject({
    media_buy_deliveries: [{ media_buy_id: own.media_buy_id }],
    errors: [{ code: 'MEDIA_BUY_NOT_FOUND', field: 'media_buy_ids[1]' }],
  });
  expect((await rival.buyer.call('get_media_buy_delivery', {})).media_buy_deliveries).toHaveLength(1);
});

test('a snapshot says how old its figures are, and no budget goes below the spend', async () => {
  const { seller, buyer, book, upload } = await startDelivery();
  const { line, packages, update } = await book();
  const snapshot = async () =>
    (await buyer.call('get_media_buys', { include_snapshot: true })).media_buys[0].packages[0];
  expect(await snapshot()).toMatchObject({ snapshot_unavailable_reason: 'SNAPSHOT_TEMPORARILY_UNAVAILABLE' });

  await seller.advance(DAY);
  await upload([HEADER, `2027-03-01,${line},60000,600.50`]);

  expect((await snapshot()).snapshot).toEqual({
    as_of: '2027-03-02T00:00:00.000Z',
    staleness_seconds: 43_200,
    impressions: 60_000,
    spend: 600.5,
    currency: 'USD',
  });
  expect(await update({ packages: [{ package_id: packages[0], budget: 600 }] })).toMatchObject(
    refusal('BUDGET_TOO_LOW'),
  );
});

test('an ad server is read by the hour, through an outage, and its corrections replace what it said', async () => {
  const said = { spend: '1.5', isDown: false, asked: [] as string[] };
  const { seller, book, customer } = await startDelivery({
    port: {
      async readDelivery({ account_id, line_items }, { start_date, end_date }) {
        said.asked.push(`${account_id} ${start_date} ${end_date}`);
        if (said.isDown) throw new Error('down');
        const { package_id } = line_items[0]!;
        return { rows: [{ date: '2027-03-01', package_id, impressions: 150, spend: said.spend }] };
      },
    },
  });
  await (await customer('trial', { sandbox: true })).book();
  const { totals } = await book({ days: 2 });
  expect(await totals()).toEqual({ impressions: 150, spend: 1.5 });
  expect(new Set(said.asked)).toEqual(new Set(['acme 2027-03-01 2027-03-02']));

  Object.assign(said, { spend: '1.25', isDown: true });
  await seller.advance(HOUR);
  expect(await totals()).toMatchObject({ spend: 1.5 });
  said.isDown = false;
  await seller.advance(20 * DAY);
  expect(await totals()).toMatchObject({ spend: 1.25 });

  await seller.advance(HOUR);
  said.asked.length = 0;
  await seller.advance(2 * DAY);
  expect(said.asked).toEqual([]);
});

test("an ad server's answer with a repeated row stores nothing", async () => {
  const { seller, book } = await startDelivery({
    port: {
      async readDelivery({ line_items }) {
        const row = { date: '2027-03-01', package_id: line_items[0]!.package_id, impressions: 1, spend: '1' };
        return { rows: [row, row] };
      },
    },
  });
  const { totals } = await book();

  expect(await totals()).toEqual({ impressions: 0, spend: 0 });
  expect(JSON.stringify(seller.logs)).toContain('two rows');
});

test('the ad server is asked about a buy as soon as it runs, and until then only at its interval', async () => {
  const readDelivery = vi.fn(async () => ({ rows: [] }));
  const { seller, book } = await startDelivery({ port: { readDelivery } });
  const { update } = await book({ paused: true });
  expect(readDelivery).toHaveBeenCalledTimes(0);
  await seller.advance(HOUR);
  expect(readDelivery).toHaveBeenCalledTimes(1);
  await update({ paused: false });
  expect(readDelivery).toHaveBeenCalledTimes(2);
});
