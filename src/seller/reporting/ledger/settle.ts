// Whatever happens to a period ends here: the one place that draws the consequences.

import { HOUR } from '../../../platform/clock.ts';
import { newId } from '../../../platform/ids.ts';
import { heavyLane } from '../../../platform/jobs/lanes.ts';
import { flag } from '../../../platform/store/columns.ts';
import type { Transaction } from '../../../platform/store/store.ts';
import { SKEW_MS } from '../../../platform/trusted-time.ts';
import { sameJson, timestamp } from '../../../protocol/json.ts';
import type { Materialization, Obligation, Revision } from '../../../protocol/reporting/ledger.ts';
import { findPrincipal } from '../../access/principals.ts';
import { findGeneration } from '../../destinations/generation.ts';
import { configOf, fallsShort, findBinding, generationOf, obstacleTo, wake } from '../bindings/binding.ts';
import { type Binding, type Context, DELIVER, type ObligationRow } from '../context.ts';
import { withDisagreement } from './disagreement.ts';
import { acceptableRevisions, attemptsAt, judge, sinceSuccess, succeeded } from './health.ts';
import { readList } from './lists.ts';
import { project } from './projection.ts';
import { copyPublications } from './publications.ts';
import { append, type Records, recordsOf, updateObligation } from './records.ts';

const MAX_RETRY_MS = 6 * HOUR;

/** From this size on, few deliveries run at once, which bounds the memory that they use. */
const HEAVY_ROWS = 20_000;

/** The failures that say nothing about the next attempt, once what was in the way is gone. */
const INTERRUPTIONS = ['DESTINATION_SUSPENDED', 'ACCESS_REQUIRED', 'ACCOUNT_UNAVAILABLE', 'OFFERING_WITHDRAWN'];

/** Brings the obligation's records, delivery, health and next review up to date. The caller holds the ledger's lock. */
export async function settle(context: Context, tx: Transaction, obligation: ObligationRow): Promise<void> {
  const now = context.clock();
  const binding = (await findBinding(tx, obligation.binding_id)) as Binding;
  const config = configOf(binding);
  const records = await recordsOf(tx, obligation.id);
  const supplied = acceptableRevisions({ config, history: records }).at(-1);
  await copyPublications(context, tx, obligation, records);

  const buys = obligation.buys_id ? await readList(tx, obligation.buys_id) : undefined;
  const short = buys !== undefined && fallsShort(config, buys);
  const obstacle = short ? 'coverage_incomplete' : await obstacleTo(context, tx, binding);
  const newest = acceptableRevisions({ config, history: records }).at(-1);
  const hasNoOwner = binding.account_lost === 1 && Boolean((await findPrincipal(tx, binding.principal_id))?.linked_to);
  // A revision that comes after all is owed like any other, unless its principal has been linked away.
  const waived = hasNoOwner || (obligation.waived === 1 && newest === supplied);
  let retryAt = newest && config.method && !obstacle && !waived ? nextAttemptAt(context, newest, records) : undefined;
  if (newest && retryAt !== undefined && retryAt <= now) {
    await startDelivery(context, tx, { binding, obligation, records }, newest);
    retryAt = undefined;
  }

  const unanswered = !buys && context.catalog.reports.get(binding.report_id)?.source !== undefined;
  const slice = await tx
    .selectFrom('report_slices')
    .select('source_failing')
    .where('id', '=', obligation.slice_id)
    .executeTakeFirst();
  const wasDenied = records.materialization.some(({ failure_code }) => failure_code === 'ACCESS_DENIED');
  const destination = wasDenied
    ? await findGeneration(tx, binding.principal_id, binding.destination_ref as string)
    : undefined;
  const own = judge({
    now,
    expectedAt: obligation.expected_at,
    recoveryMs: context.recoveryMs,
    config,
    history: records,
    obstacle,
    sourceFailing: unanswered || slice?.source_failing === 1,
    destinationReplaced: destination?.standing === 'superseded',
    waived,
  });
  const graceMs = obligation.expected_at - obligation.period_end || context.recoveryMs;
  const verdict = waived ? own : withDisagreement(own, records, { now, graceMs });

  const [before] = records.obligation;
  const after = project(binding, { ...obligation, buys }, records, verdict, now);
  const changed = !sameJson(before, after);
  if (changed) await append(tx, obligation, 'obligation', after, verdict.readable?.data_through);
  if (after.health !== (before?.health ?? 'waiting')) await announceHealth(context, tx, obligation, after, before);

  const askAgainAt = unanswered
    ? now + Math.min(HOUR, Math.max(context.retryMs, (now - obligation.period_end) / 4))
    : undefined;
  // A review comes back to its periods when an obstacle that it has recorded ends. This one may end before any sees it.
  const lookAgainAt = obstacle && !short && obstacle !== binding.obstacle ? now + context.retryMs : undefined;
  const times = [verdict.changesAt, retryAt, askAgainAt, lookAgainAt].filter((time) => time !== undefined);
  const reviewAt = times.length > 0 ? Math.round(Math.min(...times)) : null;
  await updateObligation(tx, obligation, {
    health: after.health,
    outstanding: flag(verdict.outstanding),
    waived: flag(waived),
    review_at: reviewAt,
    ...(changed && { touched_at: now }),
  });
  if (reviewAt !== null) await wake(context, tx, binding, reviewAt);
}

export async function settleSlice(context: Context, tx: Transaction, sliceId: string): Promise<void> {
  const sharing = await tx.selectFrom('report_obligations').selectAll().where('slice_id', '=', sliceId).execute();
  for (const obligation of sharing) await settle(context, tx, obligation);
}

/** One delivery runs at a time for a period, so that restatements arrive in order. */
function nextAttemptAt(
  { clock, retryMs, retentionMs }: Context,
  revision: Revision,
  records: Records,
): number | undefined {
  const all = attemptsAt(revision, records);
  const attempts = sinceSuccess(all);
  const owed = all.some(succeeded) ? attempts[0] : revision;
  if (!owed || records.materialization.some(({ status }) => status === 'pending')) return undefined;
  const last = attempts.at(-1);
  if (!last?.failed_at || INTERRUPTIONS.includes(last.failure_code ?? '')) return 0;
  const failedAt = Date.parse(last.failed_at);
  // The clock was ahead then.
  if (failedAt > clock() + SKEW_MS) return 0;
  if (failedAt > Date.parse(owed.created_at) + retentionMs) return undefined;
  return failedAt + Math.min(MAX_RETRY_MS, retryMs * 2 ** (attempts.length - 1));
}

/** Only for a binding with a destination. */
export async function startDelivery(
  { jobs, clock }: Context,
  tx: Transaction,
  { binding, obligation, records }: { binding: Binding; obligation: ObligationRow; records: Records },
  revision: Revision,
): Promise<Materialization> {
  const { pattern, transport } = configOf(binding).method as NonNullable<ReturnType<typeof configOf>['method']>;
  const delivery: Materialization = {
    reporting_materialization_id: newId('rmat'),
    reporting_revision_id: revision.reporting_revision_id,
    reporting_obligation_id: obligation.id,
    ...generationOf(binding),
    destination_ref: binding.destination_ref as string,
    method: pattern,
    transport,
    attempt: attemptsAt(revision, records).length + 1,
    status: 'pending',
    created_at: timestamp(clock()),
  };
  await append(tx, obligation, 'materialization', delivery);
  records.materialization.push(delivery);
  const lane = `delivery:${delivery.destination_ref}`;
  await jobs.enqueue(tx, {
    kind: DELIVER,
    payload: { obligationId: obligation.id, outages: 0 },
    principalId: obligation.principal_id,
    lane: revision.row_count < HEAVY_ROWS ? lane : heavyLane(lane),
  });
  return delivery;
}

async function announceHealth(
  context: Context,
  tx: Transaction,
  obligation: ObligationRow,
  now: Obligation,
  before?: Obligation,
): Promise<void> {
  const { delivery_config_id, delivery_config_version, feed_purpose, health, issues } = now;
  await context.events.accountEvent(tx, {
    type: 'reporting.status_changed',
    principalId: obligation.principal_id,
    accountId: obligation.account_id,
    notificationId: newId('ntf'),
    payload: {
      delivery_config_id,
      delivery_config_version,
      feed_purpose,
      reporting_obligation_id: obligation.id,
      health,
      previous_health: before?.health ?? 'waiting',
      ...(issues.length > 0 && { issue_ids: issues.map(({ issue_id }) => issue_id) }),
    },
  });
}
