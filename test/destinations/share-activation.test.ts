import { expect, test, vi } from 'vitest';
import type { ShareInvitation } from '../../src/index.ts';
import { DAY, MINUTE } from '../../src/platform/clock.ts';
import { startReceiver } from '../support/receiver.ts';
import { type SellerOptions, startSeller } from '../support/seller.ts';
import { SHARE, shareClient } from '../support/share-host.ts';

const PROOF = 'adcp-setup.proof';
const entry = { ...SHARE, accepted_verification_profiles: ['native_commit'] };

const confirm = async (url: string) => (await (await fetch(url, { method: 'POST' })).json()) as any;

async function registerShare(options: SellerOptions = {}) {
  const seller = await startSeller({ ...options, config: { name: '<Seller>', destinations: { delta_sharing: {} } } });
  const [buyer, receiver] = [await seller.buyer(), await startReceiver()];
  await buyer.sync({ notification_configs: [receiver.subscriber()], reporting_destinations: [entry] });
  const read = async () => (await buyer.read()).configuration.reporting_destinations[0];
  const path = `/v1/destinations/${(await read()).destination_ref}`;
  const invite = async (): Promise<string> => (await seller.admin('POST', `${path}/invitation`)).body.activation_url;

  async function accept(url?: string) {
    const client = shareClient(await confirm(url ?? (await invite())));
    await client.rows(PROOF);
    await seller.runJobs();
    return client;
  }
  const state = async () => (await read()).state;
  return { seller, buyer, receiver, path, read, state, invite, accept };
}

test('a share is ready only once the recipient has confirmed the link and read the proof table', async () => {
  const { seller, buyer, receiver, read, state, invite } = await registerShare();
  const url = await invite();
  for (const _scannerThenPerson of [1, 2]) {
    const page = await (await fetch(url)).text();
    expect(page).toContain(`A buyer (${buyer.id}) has asked &lt;Seller&gt; to share reports with data@buyer.example`);
  }

  const profile = await confirm(url);
  const [file = ''] = await shareClient(profile).fileUrls(PROOF);
  expect((await fetch(file, { method: 'HEAD' })).status).toBe(200);
  await seller.advance(MINUTE);
  const waiting = await read();
  expect(waiting).toMatchObject({ state: 'action_required', setup: { action: 'accept_share' } });

  expect(await shareClient(profile).rows(PROOF)).toEqual([{ proof_value: waiting.issues[0].details.proof_value }]);
  await seller.runJobs();
  expect(await state()).toBe('ready');

  const stored = await seller.platform.store.reader.selectFrom('share_recipients').selectAll().execute();
  const seen = JSON.stringify([waiting, await buyer.read(), receiver.events, seller.logs, stored]);
  for (const secret of [url.split('/').at(-1), profile.bearerToken]) expect(seen).not.toContain(secret);
});

test('a link works once, however many confirm it together', async () => {
  const url = await (await registerShare()).invite();
  const answers = await Promise.all(Array.from({ length: 5 }, () => fetch(url, { method: 'POST' })));
  expect(answers.map(({ status }) => status).toSorted()).toEqual([200, 404, 404, 404, 404]);
  expect((await fetch(url)).status).toBe(404);
});

test('a link ends when it is replaced or grows old', async () => {
  const { seller, invite } = await registerShare();
  const [replaced, latest] = [await invite(), await invite()];
  expect((await fetch(replaced, { method: 'POST' })).status).toBe(404);
  seller.clock.advance(7 * DAY);
  expect((await fetch(latest, { method: 'POST' })).status).toBe(404);
});

test('an expired token invalidates the proof, and a reissued one restores it', async () => {
  const { seller, receiver, state, accept } = await registerShare();
  const expired = await accept();
  await seller.advance(90 * DAY);
  expect([(await expired.query(PROOF)).status, await state()]).toEqual([401, 'action_required']);
  expect(receiver.events.at(-1)?.body.reason).toBe('proof_invalidated');
  await accept();
  expect(await state()).toBe('ready');
});

test('a token works until its successor is confirmed, or staff withdraw it', async () => {
  const { seller, path, state, invite, accept } = await registerShare();
  const first = await accept();
  const url = await invite();
  expect((await first.query(PROOF)).status).toBe(200);
  const second = await accept(url);
  expect((await first.query(PROOF)).status).toBe(401);

  await seller.admin('DELETE', `${path}/token`);
  await seller.runJobs();
  expect([(await second.query(PROOF)).status, await state()]).toEqual([401, 'action_required']);
});

test('suspending leaves the share open; revoking closes it, with its links and file URLs', async () => {
  const { seller, buyer, path, invite, accept } = await registerShare();
  const client = await accept();
  await buyer.sync({ reporting_destinations: [{ ...entry, active: false }] });
  const [[file = ''], link] = [await client.fileUrls(PROOF), await invite()];

  await buyer.sync({ reporting_destinations: [] });
  const answers = [await client.query(PROOF), await fetch(file), await fetch(link, { method: 'POST' })];
  expect(answers.map(({ status }) => status)).toEqual([401, 403, 404]);
  expect((await seller.admin('POST', `${path}/invitation`)).status).toBe(409);
});

test("the seller's hook gets one link, another if it failed, and one more before the token expires", async () => {
  const hook = vi.fn(async (_invitation: ShareInvitation) => {}).mockRejectedValueOnce(new Error('No mail today'));
  const { seller, buyer, state, accept } = await registerShare({ onShareInvitation: hook });
  for (let minute = 0; minute < 4; minute++) await seller.advance(MINUTE);
  expect(hook).toHaveBeenCalledTimes(2);
  expect(hook.mock.lastCall![0]).toMatchObject({ recipient: 'data@buyer.example', principal_id: buyer.id });

  await accept(hook.mock.lastCall![0].activation_url);
  await seller.advance(82 * DAY);
  expect(hook).toHaveBeenCalledTimes(2);
  await seller.advance(2 * DAY);
  expect(hook).toHaveBeenCalledTimes(3);
  await confirm(hook.mock.lastCall![0].activation_url);
  await seller.advance(30 * DAY);
  expect([hook.mock.calls.length, await state()]).toEqual([3, 'ready']);
});
