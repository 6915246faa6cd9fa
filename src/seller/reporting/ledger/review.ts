// Moves a binding on with the clock. Its job does this, and so does any caller about to read the ledger.
import { DAY, HOUR, MINUTE } from '../../../platform/clock.ts';
import { newId } from '../../../platform/ids.ts';
import type { JobHandler } from '../../../platform/jobs/job.ts';
import { toJson } from '../../../platform/store/columns.ts';
import type { Reader, Transaction } from '../../../platform/store/store.ts';
import { clockRecord } from '../../../platform/trusted-time.ts';
import { calendarFor, checkAccount, configOf, findBinding, inScope, updateBinding } from '../bindings/binding.ts';
import { activation, hasEnded, periodFrom } from '../bindings/lifecycle.ts';
import { troubleWith } from '../bindings/readback.ts';
import { type Binding, type Context, REVIEW } from '../context.ts';
import { buysIn, currentBuys } from './buys.ts';
import { findObligation, lockLedger } from './records.ts';
import { ranAhead, rewind } from './rewind.ts';
import { settle } from './settle.ts';
import { applyScope, planScope } from './slices.ts';

const BATCH = 100;

/** A `dev` that was off for a night has missed thousands of the sandbox's periods, which nobody is waiting for. */
const DEV_CATCH_UP = 120;

/** A clock that leaps by years must not send buyers thousands of periods. The rest open once the leap is believed. */
async function opensUntil(db: Reader, now: number): Promise<number> {
  return Math.min(now, (await clockRecord(db, now)).reached + 366 * DAY);
}

/** Gives every period that ended before `now` its obligation, up to `limit`. The caller holds the ledger's lock. */
export async function openEndedPeriods(
  { mode }: Context,
  tx: Transaction,
  binding: Binding,
  now: number,
  limit: number = Number.POSITIVE_INFINITY,
): Promise<Binding> {
  if (binding.next_end === null || binding.next_end >= now) return binding;
  const calendar = await calendarFor(binding);
  const { id: binding_id, principal_id, account_id, stops_at } = binding;
  if (mode === 'dev' && now - binding.next_end > DEV_CATCH_UP * (calendar.after(binding.next_end) - binding.next_end)) {
    const afresh = activation({ ...binding, activated_at: null }, now, calendar);
    return updateBinding(tx, binding, { next_start: null, next_end: null, ...afresh });
  }
  const until = await opensUntil(tx, now);
  let next = periodFrom(binding.next_start, stops_at, calendar);
  for (let opened = 0; opened < limit; opened++) {
    const { next_start: period_start, next_end: period_end } = next;
    if (period_start === null || period_end === null || period_end >= until) break;
    const expected_at = calendar.plus(period_end, configOf(binding).schedule.delivery_sla);
    const obligation = {
      id: newId('robl'),
      binding_id,
      principal_id,
      account_id,
      period_start,
      period_end,
      expected_at,
    };
    await tx
      .insertInto('report_obligations')
      .values({ ...obligation, review_at: now, touched_at: now })
      .execute();
    next = periodFrom(period_end, stops_at, calendar);
  }
  return updateBinding(tx, binding, next);
}

/** Does everything that is due for one binding, in short transactions. */
export async function review(context: Context, stale: Binding, signal?: AbortSignal): Promise<void> {
  // An outage of the seller's account lookup must not stop the ledger; each delivery asks again for itself.
  await checkAccount(context, stale).catch((err) =>
    context.log.warn({ err }, 'account authority could not be checked'),
  );
  const now = context.clock();
  const report = context.catalog.reports.get(stale.report_id);
  // A source that has just failed is not waited for again on each of many periods.
  let ask = report !== undefined;
  for (;;) {
    const binding = await context.store.transaction((tx) => advance(context, tx, stale, now));
    if (!binding) return;
    const due = await context.store.reader
      .selectFrom('report_obligations')
      .selectAll()
      .where('binding_id', '=', binding.id)
      .where('review_at', '<=', now)
      .orderBy('period_start')
      .limit(BATCH)
      .execute();

    for (const { id, buys_id: frozen, period_start: start, period_end: end } of due) {
      signal?.throwIfAborted();
      const span = { start, end, timezone: binding.timezone };
      const buys =
        report && ask && frozen === null ? await buysIn(context, report, binding.account_id, span) : undefined;
      if (frozen === null && !buys) ask = false;
      await context.store.transaction(async (tx) => {
        await lockLedger(tx, binding.account_id);
        const obligation = await findObligation(tx, id);
        if (!obligation) return;
        const scope = buys && !obligation.buys_id && (await planScope(tx, { binding, obligation }, buys));
        await settle(context, tx, scope ? await applyScope(context, tx, scope) : obligation);
      });
    }
    if (due.length < BATCH) return;
  }
}

async function advance(context: Context, tx: Transaction, stale: Binding, now: number): Promise<Binding | undefined> {
  await lockLedger(tx, stale.account_id);
  let binding = await findBinding(tx, stale.id);
  if (!binding) return undefined;
  if (await ranAhead(tx, binding, context.clock())) binding = await rewind(context, tx, binding, context.clock());
  const obstacle = (await troubleWith(context, tx, binding)) ?? null;
  if (obstacle !== binding.obstacle) {
    binding = await updateBinding(tx, binding, { obstacle, obstacle_changes: binding.obstacle_changes + 1 });
    await tx
      .updateTable('report_obligations')
      .set({ review_at: now })
      .where('binding_id', '=', binding.id)
      .where('health', '!=', 'complete')
      .execute();
  }
  // The source is not asked about an account on behalf of a caller that has lost it.
  return obstacle === 'account_unavailable' ? binding : openEndedPeriods(context, tx, binding, now, BATCH);
}

/** When the binding's ledger next needs work for the clock alone. */
export async function nextDueAt(db: Reader, binding: Binding, now: number): Promise<number> {
  const { at } = await db
    .selectFrom('report_obligations')
    .select((row) => row.fn.min<number | null>('review_at').as('at'))
    .where('binding_id', '=', binding.id)
    .executeTakeFirstOrThrow();
  const { next_end: end, obstacle } = binding;
  const heldBack = end !== null && end < now && end >= (await opensUntil(db, now));
  const periodEnd = obstacle === 'account_unavailable' || heldBack ? null : end;
  return Math.min(at ?? Number.POSITIVE_INFINITY, (periodEnd ?? Number.POSITIVE_INFINITY) + 1);
}

async function refreshCoverage(context: Context, stale: Binding): Promise<void> {
  const { store, clock, catalog, retryMs } = context;
  const report = catalog.reports.get(stale.report_id);
  const fresh = report?.source && stale.buys !== null && stale.buys_at > clock() - retryMs;
  if (!report || fresh || hasEnded(stale, clock()) || stale.obstacle === 'account_unavailable') return;
  const calendar = await calendarFor(stale);
  const buys = await currentBuys(context, report, stale.account_id, calendar);
  if (!buys) return;
  await store.transaction(async (tx) => {
    await lockLedger(tx, stale.account_id);
    const binding = await findBinding(tx, stale.id);
    if (!binding) return;
    const change = { buys: toJson(inScope(configOf(binding), buys)), buys_at: clock() };
    await updateBinding(tx, binding, { ...change, ...activation({ ...binding, ...change }, clock(), calendar) });
  });
}

/** How long to leave a binding alone when no period needs it. Nothing announces some of what it may be waiting for. */
async function restFor({ retryMs, retentionMs, clock }: Context, db: Reader, binding: Binding): Promise<number> {
  if (binding.obstacle === 'destination_revoked') return Number.POSITIVE_INFINITY;
  if ((binding.stops_at ?? clock()) < clock() - retentionMs) {
    // A period that was late, or restated, is kept for longer than this, and can still be owed.
    const kept = db.selectFrom('report_obligations').select('id').where('binding_id', '=', binding.id).limit(1);
    if (!(await kept.executeTakeFirst())) return Number.POSITIVE_INFINITY;
  }
  if (binding.obstacle === 'account_unavailable') return Math.min(10 * retryMs, 5 * MINUTE);
  const unstarted = binding.activated_at === null && !hasEnded(binding, clock());
  return binding.obstacle || unstarted ? 2 * retryMs : HOUR;
}

export function reviewJob(context: Context): JobHandler<{ bindingId: string }> {
  return {
    kind: REVIEW,
    run: async ({ payload: { bindingId }, signal }) => {
      const stale = await findBinding(context.store.reader, bindingId);
      if (!stale) return undefined;
      await refreshCoverage(context, stale);
      await review(context, stale, signal);

      return async (tx) => {
        await lockLedger(tx, stale.account_id);
        // Whatever tried to wake the binding during this run is found here.
        const binding = await advance(context, tx, stale, context.clock());
        if (!binding) return undefined;
        const againAt = Math.min(
          await nextDueAt(tx, binding, context.clock()),
          context.clock() + (await restFor(context, tx, binding)),
        );
        await updateBinding(tx, binding, { review_at: Number.isFinite(againAt) ? againAt : null });
        return Number.isFinite(againAt) ? { againAt } : undefined;
      };
    },
  };
}
