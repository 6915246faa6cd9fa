import { expect, onTestFinished, test, vi } from 'vitest';
import { DAY, MINUTE } from '../../src/platform/clock.ts';
import { gate, refusal } from '../support/scenes.ts';
import { bookingSeller } from './booking-tool.ts';

const IN_FLIGHT = { adcp_error: { code: 'IDEMPOTENCY_IN_FLIGHT', retry_after: expect.any(Number) } };

const heldClaims = async (seller) => (await seller.admin('GET', '/v1/claims')).body.items;

/** A call whose handler threw, in a tool that would now work. */
async function failedCall(options = {}) {
  const scene = await bookingSeller(options);
  scene.desk.onRun = () => Promise.reject(new Error('The ad server at 10.0.0.7 hung up.'));
  const reply = await scene.book();
  scene.desk.onRun = async () => {};
  const claimId = scene.desk.runs[0]!.idempotencyKey;
  const settle = (body: object) => scene.seller.admin('POST', `/v1/claims/${claimId}/settle`, body);
  return { ...scene, reply, claimId, settle };
}

/** A call that is still in its handler. Later runs are not held, and leases are renewed only when the test says. */
async function runningCall(options = {}, outcome?: unknown) {
  const scene = await bookingSeller(options);
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  const run = gate();
  scene.desk.onRun = () => run.pass().then(() => outcome);
  const reply = scene.book();
  await run.reached;
  scene.desk.onRun = async () => {};
  return { ...scene, reply, finish: run.open };
}

test("a handler's unexpected error reaches the log, and not the caller", async () => {
  const { seller, reply } = await failedCall();

  expect(reply).toMatchObject(refusal('SERVICE_UNAVAILABLE'));
  expect(JSON.stringify(reply)).not.toContain('10.0.0.7');
  expect(JSON.stringify(seller.logs)).toContain('10.0.0.7');
});

test('after an unexpected error the key waits for staff, however long', async () => {
  const { seller, buyer, book, desk, claimId, request } = await failedCall();

  for (const step of [0, 90 * DAY, 90 * DAY]) {
    await seller.advance(step);
    expect(await book()).toMatchObject(IN_FLIGHT);
  }

  expect(await book({ item: 'a video' })).toMatchObject(refusal('IDEMPOTENCY_CONFLICT'));
  expect(desk.runs).toHaveLength(1);
  expect(await heldClaims(seller)).toMatchObject([
    { claim_id: claimId, principal_id: buyer.id, tool: 'book', key_prefix: request.idempotency_key.slice(0, 8) },
  ]);
});

test.each([
  [{ outcome: 'not_applied' }, { status: 'completed', booking: 2 }],
  [
    { outcome: 'applied', response: { booking: 'found' } },
    { booking: 'found', replayed: true },
  ],
  [{ outcome: 'purged' }, { adcp_error: { code: 'COMMITTED_RESOURCE_PURGED', recovery: 'terminal' } }],
])('staff settle a claim with %o, once, and a retry is answered accordingly', async (settlement, answer) => {
  const { seller, book, settle } = await failedCall();

  expect((await settle(settlement)).status).toBe(200);

  expect(await book()).toMatchObject(answer);
  expect(await heldClaims(seller)).toEqual([]);
  expect((await settle({ outcome: 'not_applied' })).status).toBe(409);
});

test('settling needs a known claim, a whole settlement and the admin role', async () => {
  const { seller, settle, claimId } = await failedCall();
  const { token } = await seller.frontdesk.staffTokens.create({ name: 'approver', role: 'approver' });
  const asApprover = await fetch(`${seller.adminUrl}/v1/claims/${claimId}/settle`, {
    method: 'POST',
    headers: { authorization: `Bearer ${token}` },
    body: '{"outcome":"not_applied"}',
  });

  expect(asApprover.status).toBe(403);
  expect((await seller.admin('POST', '/v1/claims/invented/settle', { outcome: 'purged' })).status).toBe(404);
  expect(await settle({ outcome: 'applied' })).toMatchObject({ status: 400, body: { error: { field: 'response' } } });
  expect(await heldClaims(seller)).toHaveLength(1);
});

test('a tool that is safe to repeat runs again by itself, with the same derived key', async () => {
  const { seller, book, desk, claimId } = await failedCall({ safeToRepeat: true });

  expect(await heldClaims(seller)).toEqual([]);
  expect(await book()).toMatchObject({ status: 'completed', booking: 2 });
  expect(desk.runs[1]!.idempotencyKey).toBe(claimId);
});

test('a handler that runs out of time is told to stop, and its key is held', async () => {
  const { seller, book, desk, reply } = await runningCall({ config: { limits: { handler_seconds: 0.05 } } });

  expect(await reply).toMatchObject(refusal('SERVICE_UNAVAILABLE'));
  expect(desk.runs[0]!.signal.aborted).toBe(true);
  // As a handler passes its call on to a helper.
  expect({ ...desk.runs[0] }).toMatchObject({ signal: { aborted: true }, log: { info: expect.any(Function) } });
  expect(await book()).toMatchObject(IN_FLIGHT);
  expect(await heldClaims(seller)).toHaveLength(1);
});

test('while a call runs, staff cannot settle it, and a twin that has waited in vain is told to retry', async () => {
  const { seller, book, desk, reply, finish } = await runningCall({ safeToRepeat: true });
  const settling = seller.admin('POST', `/v1/claims/${desk.runs[0]!.idempotencyKey}/settle`, { outcome: 'purged' });

  expect((await settling).status).toBe(409);
  expect(await book()).toMatchObject(IN_FLIGHT);
  finish();
  expect(await book()).toEqual({ ...(await reply), replayed: true });
  expect(desk.runs).toHaveLength(1);
});

test('a claim whose process goes silent is held, not freed, and a sign of life takes it back', async () => {
  const { seller, book, reply, finish } = await runningCall();

  seller.clock.advance(MINUTE);
  expect(await book()).toMatchObject(IN_FLIGHT);
  expect(await heldClaims(seller)).toHaveLength(1);

  vi.advanceTimersToNextTimer();
  await vi.waitFor(async () => expect(await heldClaims(seller)).toEqual([]), { timeout: 60_000 });
  finish();
  expect(await reply).toMatchObject({ status: 'completed', booking: 1 });
});

test('a run that has been taken over commits nothing, even before the new run has', async () => {
  const commit = async (tx) => {
    await tx.insertInto('settings').values({ name: 'stale write', value: '' }).execute();
    return { booking: 'stale' };
  };
  const { seller, book, desk, reply, finish } = await runningCall({ safeToRepeat: true }, commit);
  const second = gate();
  desk.onRun = second.pass;
  seller.clock.advance(MINUTE);
  const takeover = book();
  await second.reached;

  finish();
  expect(await reply).toMatchObject(IN_FLIGHT);
  second.open();

  expect(await takeover).toMatchObject({ booking: 2 });
  expect(await book()).toMatchObject({ booking: 2, replayed: true });
  const written = seller.platform.store.reader.selectFrom('settings').selectAll().where('name', '=', 'stale write');
  expect(await written.execute()).toEqual([]);
});

test('only a call that runs, or that staff can see is held, keeps its buyer from being erased', async () => {
  async function obstacles({ seller, buyer }) {
    await seller.frontdesk.principals.disable(buyer.id);
    return (await seller.frontdesk.erasure.preview(buyer.id)).obstacles;
  }
  const blocked = [expect.stringContaining('calls under way or held')];

  const repeatable = await failedCall({ safeToRepeat: true });
  expect(await heldClaims(repeatable.seller)).toEqual([]);
  expect(await obstacles(repeatable)).toEqual([]);
  expect(await repeatable.seller.frontdesk.erasure.erase(repeatable.buyer.id)).toMatchObject({ erased: true });

  expect(await obstacles(await failedCall())).toEqual(blocked);
  const running = await runningCall({ safeToRepeat: true });
  expect(await obstacles(running)).toEqual(blocked);
  running.finish();
  await running.reply;
});
