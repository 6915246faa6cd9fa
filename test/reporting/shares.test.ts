import { expect, test } from 'vitest';
import { SHARE, shareClient } from '../support/share-host.ts';
import { configFor, DAY, FIRST_PERIOD, HOUR, openAccount, ROWS, reportingSeller } from './support.ts';

async function sharing(purpose = 'analytics') {
  const stage = await reportingSeller({
    config: { destinations: { delta_sharing: {} }, reporting: { retention_days: 5 } },
  });
  const { seller, buyer, account, offerings } = stage;
  const [{ destination_ref: ref }] = (await buyer.sync({ reporting_destinations: [SHARE] })).result.configuration
    .reporting_destinations;
  const { activation_url } = (await seller.admin('POST', `/v1/destinations/${ref}/invitation`)).body;
  const recipient = shareClient((await (await fetch(activation_url, { method: 'POST' })).json()) as any);
  await recipient.rows('adcp-setup.proof');
  await seller.runJobs();
  const feed = configFor(offerings[`daily.${purpose}.delta_sharing`], ref);
  await account.bind([feed]);
  return {
    ...stage,
    feed,
    recipient,
    answerFor: async (id = account.id) => (await recipient.query(`${id}.daily`)).status,
  };
}

test.each([
  ['analytics', 'native_commit'],
  ['billing', 'canonical_digest'],
])('a shared %s report is verified by %s as its recipient reads it', async (purpose, verification_profile) => {
  const { seller, account, recipient } = await sharing(purpose);
  await seller.advance(FIRST_PERIOD);
  expect((await account.ledger()).materializations).toMatchObject([
    {
      status: 'available',
      verification: { verification_profile, verification_path: 'representative_consumer', row_count: 2 },
    },
  ]);
  expect(await recipient.rows(`${account.id}.daily`)).toMatchObject([{ spend: '3.50' }, { spend: '4.50' }]);
});

test('a restatement replaces the rows that it supersedes', async () => {
  const { seller, account, recipient, source } = await sharing();
  source.read = () => ({ rows: ROWS });
  await seller.advance(FIRST_PERIOD);
  source.read = () => ({ rows: ROWS.slice(1) });
  await seller.advance(HOUR);
  expect(await recipient.rows(`${account.id}.daily`)).toMatchObject([{ spend: '3.50' }]);
});

test('losing one account ends access to it alone; a suspension ends none; revoking ends all', async () => {
  const { seller, buyer, account, feed, answerFor } = await sharing();
  const kept = await openAccount(buyer, 'other.example');
  await kept.bind([feed]);
  await seller.advance(FIRST_PERIOD);
  const answers = async () => [await answerFor(), await answerFor(kept.id)];
  expect(await answers()).toEqual([200, 200]);

  await seller.admin('DELETE', `/v1/accounts/${account.id}/grants/${buyer.id}`);
  await buyer.sync({ reporting_destinations: [{ ...SHARE, active: false }] });
  expect(await answers()).toEqual([404, 200]);
  await buyer.sync({ reporting_destinations: [] });
  expect(await answers()).toEqual([401, 401]);
});

test('a feed that is switched off stays readable until the time that its state names', async () => {
  const { seller, account, answerFor } = await sharing();
  await seller.advance(FIRST_PERIOD);
  const [state] = (await account.bind([])).reporting_delivery_configs;
  await seller.advance(DAY);
  seller.clock.advance(Date.parse(state.seller_managed_access_ends_at) - seller.clock() - 1);
  expect(await answerFor()).toBe(200);
  seller.clock.advance(1);
  expect(await answerFor()).toBe(404);
});
