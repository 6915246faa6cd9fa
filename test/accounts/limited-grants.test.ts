import { describe, expect, test } from 'vitest';
import { timestamp } from '../../src/protocol/json.ts';
import { DAY, FIRST_PERIOD, reportingSeller } from '../reporting/support.ts';
import { startReceiver } from '../support/receiver.ts';
import { CREATIVES, creativeEvent, syncOne } from './support.ts';

describe.each([
  [{ read_only: true }, 'READ_ONLY_SCOPE'],
  [{ allowed_tasks: ['get_products'] }, 'SCOPE_INSUFFICIENT'],
])('under a grant of %j', (scope, code) => {
  /** The buyer has two subscribers and a feed from before its grant was limited. */
  async function limited() {
    const { seller, buyer, account, config, manifests } = await reportingSeller({
      config: { accounts: { event_types: CREATIVES.event_types } },
    });
    const receiver = await startReceiver();
    const [one, two] = ['one', 'two'].map((subscriber_id) => receiver.subscriber({ subscriber_id, ...CREATIVES }));
    async function sync(entry: object) {
      const { action, errors } = await syncOne(buyer, { account: { account_id: account.id }, ...entry });
      return errors?.[0].code ?? action;
    }
    expect(await sync({ notification_configs: [one, two], reporting_delivery_configs: [config()] })).toBe('updated');
    await seller.frontdesk.accounts.grant(account.id, buyer.id, scope);
    return { seller, account, receiver, one, two, sync, config, manifests };
  }

  test('a buyer can pause and remove its subscribers, and not bring them back', async () => {
    const { seller, account, receiver, one, two, sync } = await limited();
    expect(await sync({ notification_configs: [{ ...one, active: false }, two] })).toBe('updated');
    await seller.admin('POST', '/v1/events', creativeEvent(account.id));
    await seller.runJobs();
    expect(receiver.events.map(({ body }) => body.subscriber_id)).toEqual(['two']);

    expect(await sync({ notification_configs: [one, two] })).toBe(code);
    expect(await sync({ notification_configs: [] })).toBe('updated');
  });

  test('a buyer can stop its feed, and not start it again', async () => {
    const { seller, sync, config, manifests } = await limited();
    const feed = (change: object) => sync({ reporting_delivery_configs: [{ ...config(), ...change }] });
    const inDays = (days: number) => ({ revocation_effective_at: timestamp(seller.clock() + days * DAY) });
    expect([await feed(inDays(5)), await feed(inDays(9))]).toEqual(['updated', code]);
    expect([await feed({ active: false }), await feed({})]).toEqual(['updated', code]);
    await seller.advance(FIRST_PERIOD);
    expect(manifests()).toEqual([]);
  });

  test('nothing else gets through beside a stop', async () => {
    const { receiver, one, sync, config } = await limited();
    for (const more of [
      { notification_configs: [{ ...one, url: `${receiver.url}/moved` }] },
      { notification_configs: [{ ...one, subscriber_id: 'three', active: false }] },
      { reporting_delivery_configs: [{ ...config(), delivery_config_id: 'another' }] },
      { billing_entity: { legal_name: 'Someone Else' } },
      { payment_terms: 'net_30' },
    ]) {
      expect(await sync({ notification_configs: [], reporting_delivery_configs: [], ...more })).toBe(code);
    }
    expect(receiver.challenges).toHaveLength(2);
    expect(await sync({ reporting_delivery_configs: [] })).toBe('updated');
  });
});
