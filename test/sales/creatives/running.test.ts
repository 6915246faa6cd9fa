import { expect, test } from 'vitest';
import { actionWith, signedIn, submit } from '../../console/support.ts';
import { modelAdServer } from '../ad-server/model.ts';
import { banner, line, refusal, running, startSales } from './scene.ts';

async function start(creative_review?: string) {
  const adServer = modelAdServer();
  return { ...(await startSales({ adServer: adServer.port, settings: { creative_review } })), adServer };
}

test('a creative runs only once staff have approved it and the ad server has it', async () => {
  const { seller, buyer, account, write, adServer, book, read, approve } = await start();
  const inbox = await seller.inbox();
  const notification_configs = [{ subscriber_id: 'ads', url: inbox.url, event_types: ['creative.status_changed'] }];
  await write('sync_accounts', { account: undefined, accounts: [{ account, notification_configs }] });
  const buy = await book([line({ creatives: [banner('a', {}, { weight: 40 })] })]);
  const { package_id } = buy.packages[0];

  expect(await read(buy)).toMatchObject({
    status: 'pending_creatives',
    packages: [{ creative_approvals: [{ creative_id: 'a', approval_status: 'pending_review' }] }],
  });
  expect(adServer.runningOn(buy)).toEqual([]);

  adServer.script.push(new Error('down'), { status: 'pending' });
  await approve('a');
  expect((await read(buy)).status).toBe('pending_start');
  await seller.advance(2000);
  await seller.advance(30_000);

  expect((await read(buy)).status).toBe('active');
  expect(adServer.held(buy).creatives).toMatchObject([
    { assets: banner('a').assets, assignments: [{ package_id, weight: 40 }] },
  ]);
  expect(inbox.events.map(({ body }) => body)).toMatchObject([
    { creative_id: 'a', transition: { from: 'pending_review', to: 'approved' }, reason_code: 'review_passed' },
  ]);
  expect((await buyer.call('get_adcp_capabilities')).media_buy.creative_approval_mode).toBe('require_human');
});

test('a buy waits until every package has a creative, and none runs meanwhile', async () => {
  const { adServer, sync, book, update, read } = await start('automatic');
  await sync({ creatives: [banner('a')] });
  const buy = await book([running('a'), line(), line()]);
  const [, second, third] = buy.packages.map(({ package_id }: any) => package_id);

  await sync({ assignments: [{ creative_id: 'a', package_id: second }] });
  expect([(await read(buy)).status, adServer.runningOn(buy)]).toEqual(['pending_creatives', []]);
  await update(buy, { packages: [{ package_id: third, canceled: true }] });
  expect([(await read(buy)).status, adServer.runningOn(buy)]).toEqual(['active', ['a']]);
});

test('a buy that loses its only creative before its start is impaired, and does not start', async () => {
  const { seller, book, read, reject } = await start('automatic');
  const start_time = new Date(seller.clock() + 60_000).toISOString();
  const buy = await book([line({ creatives: [banner('a')] })], { start_time });
  await read(buy);
  await reject('a');
  await seller.advance(60_000);
  expect(await read(buy)).toMatchObject({ status: 'pending_start', health: 'impaired' });
});

test('an approval is of the content that staff saw, and new content is reviewed again', async () => {
  const { seller, sync, stored, approve } = await start();
  await sync({ creatives: [banner('a')] });
  const seen = await stored('a');
  await sync({ creatives: [banner('a', { url: 'https://cdn.example/swapped.png' })] });

  expect((await seller.admin('POST', `/v1/creatives/${seen.id}/approve`, { digest: seen.digest })).status).toBe(409);
  await approve('a');
  expect((await sync({ creatives: [banner('a')] })).creatives[0].status).toBe('pending_review');
});

test('what staff have rejected goes back to staff, even where review is automatic', async () => {
  const { sync, reject } = await start('automatic');
  await sync({ creatives: [banner('a')] });
  await reject('a');
  expect((await sync({ creatives: [banner('a')] })).creatives[0].status).toBe('pending_review');
});

test("a sandbox account's creatives reach neither staff nor the ad server", async () => {
  const { seller, buyer, api, adServer, book } = await start();
  const { account_id } = await seller.frontdesk.accounts.create({ name: 'Trial', sandbox: true });
  await seller.frontdesk.accounts.grant(account_id, buyer.id);

  const buy = await book([line({ creatives: [banner('a')] })], { account: { account_id } });
  await seller.runJobs();
  expect(buy.media_buy_status).toBe('active');
  expect([(await api.creatives.list()).items, adServer.orders]).toEqual([[], []]);
});

test('a buy is impaired when a package loses its last creative, and until it has another', async () => {
  const { adServer, sync, book, read, reject } = await start('automatic');
  await sync({ creatives: [banner('a'), banner('b'), banner('c')] });
  const buy = await book([running('a', 'b'), running('c')]);
  const { package_id } = buy.packages[0];
  await read(buy);

  await reject('a');
  expect(await read(buy)).toMatchObject({ health: 'ok', impairments: [] });
  expect(adServer.runningOn(buy)).toEqual(['b', 'c']);

  await reject('b', 'Takedown.');
  const impaired = await read(buy);
  expect(impaired).toMatchObject({ status: 'active', health: 'impaired' });
  expect(impaired.impairments).toMatchObject([
    { resource_id: 'a' },
    {
      resource_id: 'b',
      package_ids: [package_id],
      transition: { from: 'approved', to: 'rejected' },
      reason: 'Takedown.',
    },
  ]);
  expect(adServer.runningOn(buy)).toEqual(['c']);

  await sync({
    assignment_operations: [{ operation: 'replace', creative_id: 'c', replaces_creative_id: 'b', package_id }],
  });
  expect(await read(buy)).toMatchObject({ health: 'ok', impairments: [] });
  expect(adServer.held(buy).creatives[0]?.assignments).toHaveLength(2);
});

test("an impairment and its closing reach the buy's latest webhook, while the buyer has the account", async () => {
  const { seller, buyer, account, sync, book, update, read, reject } = await start('automatic');
  const authentication = { schemes: ['HMAC-SHA256'], credentials: 'a-shared-secret-of-32-characters!' };
  const [old, inbox] = [await seller.inbox(), await seller.inbox({ authentication } as any)];
  await sync({ creatives: [banner('a'), banner('b')] });
  const buy = await book([running('a')], { push_notification_config: { url: old.url } });
  const { package_id } = buy.packages[0];
  await update(buy, {
    name: 'Spring',
    push_notification_config: { url: inbox.url, operation_id: 'op_1', authentication },
  });

  await reject('a');
  const [impairment] = (await read(buy)).impairments;
  await update(buy, { packages: [{ package_id, creative_assignments: [{ creative_id: 'b' }] }] });
  await seller.runJobs();
  await reject('b');
  await seller.frontdesk.accounts.revoke(account.account_id, buyer.id);
  await seller.runJobs();

  const envelope = { notification_id: impairment.impairment_id, operation_id: 'op_1' };
  const about = { notification_type: 'impairment', media_buy_id: buy.media_buy_id, impairment };
  expect([old.events, inbox.refused]).toEqual([[], []]);
  expect(inbox.events.map(({ body }) => body)).toMatchObject([
    { ...envelope, result: { ...about, health: 'impaired', resolved: false } },
    { ...envelope, result: { ...about, health: 'ok', resolved: true } },
  ]);
});

test("an impairment follows a link to the principal that has the buy's webhook now", async () => {
  const { seller, buyer, sync, book, reject } = await start('automatic');
  const [inbox, stays] = [await seller.inbox(), await seller.buyer()];
  await sync({ creatives: [banner('a')] });
  const { media_buy_id } = await book([running('a')], { push_notification_config: { url: inbox.url } });
  // Seeded buys of two sandbox accounts can have one id.
  const namesake = { account_id: 'another', media_buy_id, principal_id: stays.id, push: '' };
  await seller.frontdesk.transaction((tx) => tx.insertInto('sales_pushes').values(namesake).execute());
  const { preview_id } = await seller.frontdesk.principalLinks.preview(buyer.id, { into: stays.id });
  await seller.admin('POST', `/v1/principals/${buyer.id}/link`, { into: stays.id, preview_id });

  await reject('a');
  await seller.runJobs();
  expect(inbox.events).toMatchObject([{ body: { result: { media_buy_id, health: 'impaired' } } }]);
  expect((await seller.admin('GET', `/v1/deliveries?principal_id=${stays.id}`)).body.items).toHaveLength(1);
});

test('a new buy may name a creative that comes later, and a change may not', async () => {
  const { sync, book, update, read } = await start('automatic');
  const buy = await book([running('later')]);
  const { package_id } = buy.packages[0];
  expect(buy).toMatchObject({
    media_buy_status: 'pending_creatives',
    packages: [{ creative_assignments: [{ creative_id: 'later' }] }],
  });

  expect(
    await update(buy, { packages: [{ package_id, creative_assignments: [{ creative_id: 'typo' }] }] }),
  ).toMatchObject(refusal('CREATIVE_NOT_FOUND', 'packages[0].creative_assignments[0].creative_id'));
  expect(await sync({ creatives: [banner('later', { width: 1 })] })).toMatchObject(refusal('VALIDATION_ERROR'));
  await sync({ creatives: [banner('later')] });
  expect((await read(buy)).status).toBe('active');
});

test("a change replaces a package's creatives, and one that does not fit books nothing", async () => {
  const { adServer, book, update, read, list } = await start('automatic');
  expect(await book([line({ product_id: 'video', creatives: [banner('a')] })])).toMatchObject(
    refusal('UNSUPPORTED_FEATURE', 'packages[0].creatives[0]'),
  );
  expect([adServer.orders, (await list()).creatives]).toEqual([[], []]);

  const buy = await book([line({ creatives: [banner('a')] })]);
  const { package_id } = buy.packages[0];
  await read(buy);
  await update(buy, { packages: [{ package_id, creatives: [banner('b', { width: 728, height: 90 })] }] });
  await read(buy);
  expect(adServer.runningOn(buy)).toEqual(['b']);
  await update(buy, { packages: [{ package_id, creative_assignments: [] }] });
  await read(buy);
  expect(adServer.runningOn(buy)).toEqual([]);
});

test('a creative that the ad server refuses is shown as rejected there, and the others still go', async () => {
  const { adServer, book, read } = await start('automatic');
  const buy = await book([line({ creatives: [banner('heavy'), banner('light')] })]);
  adServer.script.push({ status: 'refused', message: 'Too heavy.', creative_ids: ['heavy'] });

  expect((await read(buy)).packages[0].creative_approvals).toEqual([
    { creative_id: 'heavy', approval_status: 'rejected', rejection_reason: 'The ad server refused it: Too heavy.' },
    { creative_id: 'light', approval_status: 'approved' },
  ]);
  expect(adServer.runningOn(buy)).toEqual(['light']);
});

test('a takedown that the ad server refuses is logged, and asked for until it is done', async () => {
  const { seller, adServer, book, read, reject } = await start('automatic');
  const buy = await book([line({ creatives: [banner('a')] })]);
  await read(buy);
  adServer.script.push({ status: 'refused', message: 'Locked.' });
  await reject('a');
  await read(buy);

  expect(adServer.runningOn(buy)).toEqual(['a']);
  expect(seller.logs.filter(({ level }) => level === 50)).toMatchObject([{ media_buy_id: buy.media_buy_id }]);
  await seller.advance(600_000);
  expect(adServer.runningOn(buy)).toEqual([]);
});

test('a rejection that races an assignment never leaves the creative running', async () => {
  const { adServer, sync, book, read, reject } = await start('automatic');
  const buy = await book();
  const { package_id } = buy.packages[0];
  const ids = ['a', 'b', 'c', 'd', 'e'];
  await sync({ creatives: ids.map((id) => banner(id)) });

  await Promise.all(ids.flatMap((id) => [sync({ assignments: [{ creative_id: id, package_id }] }), reject(id)]));
  expect((await read(buy)).impairments).toHaveLength(5);
  expect(adServer.runningOn(buy)).toEqual([]);
});

test("the review page shows all of a buyer's markup and URLs as text, and its buttons decide", async () => {
  const { seller, sync, stored } = await start();
  const content = `${' '.repeat(3000)}<script src="https://buyer.example/tag.js"></script>`;
  const assets = { ...banner('a').assets, tag: { asset_type: 'html', content } };
  await sync({ creatives: [banner('a', {}, { name: '<img src=x>', assets })] });
  const staff = await signedIn(seller, 'approver');
  const path = `/creatives/${(await stored('a')).id}`;

  expect((await staff.get('/creatives')).text).toContain(`href="${path}"`);
  expect((await staff.get('/search?q=a')).text).toContain(`href="${path}"`);
  const { text } = await staff.get(path);
  expect(text).toContain('&lt;script src=&quot;https://buyer.example/tag.js&quot;&gt;');
  expect(text).toContain('https://cdn.example/a.png');
  expect(text).not.toContain('<img src=x');
  expect(text.match(/<\w+ [^>]*="https:[^>]*>/g)).toEqual([
    '<a href="https://cdn.example/a.png" target="_blank" rel="noopener noreferrer">',
  ]);

  await submit(staff, path, actionWith('digest'));
  expect((await stored('a')).status).toBe('approved');
  await submit(staff, path, '[\\w-]+', { reason: 'Misleading.' });
  expect(await stored('a')).toMatchObject({ status: 'rejected', reason: 'Misleading.' });
});
