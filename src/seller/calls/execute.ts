// Running a handler: within a deadline, and for a write, once for each idempotency key.

import { randomUUID } from 'node:crypto';
import { SECOND } from '../../platform/clock.ts';
import { Gate } from '../../platform/gate.ts';
import type { Logger } from '../../platform/logging.ts';
import { withLazyDeadline } from '../../platform/net/deadline.ts';
import type { Platform } from '../../platform/platform.ts';
import type { Transaction } from '../../platform/store/store.ts';
import { AdcpError } from '../../protocol/errors.ts';
import { fingerprint } from '../../protocol/fingerprint.ts';
import { digestOf, type JsonObject } from '../../protocol/json.ts';
import { statusRefusal } from '../access/account-rules.ts';
import { audit } from '../access/audit.ts';
import { confirmIdentity, enrolConfirmed } from '../access/enrol.ts';
import { actorOf } from '../module/staff.ts';
import type { Intake, Submission } from '../tasks/intake.ts';
import { type Call, type CallerAccounts, type Outcome, StartOver } from '../tool/call.ts';
import type { Caller } from '../tool/caller.ts';
import { Deferral, deferrals } from '../tool/deferral.ts';
import { runSellerCode } from '../tool/refusals.ts';
import { asReply } from '../tool/reply.ts';
import { isKeyed, type Tool } from '../tool/tool.ts';
import { claimId, keyPrefix } from './claim-id.ts';
import { type Attempt, CLAIM_LEASE_MS, type Claims } from './claims.ts';
import { claimIdAcrossLinks } from './link.ts';
import { withSignalAndLog } from './on-demand.ts';

/** Half of PostgreSQL's pool. Calls that wait for one principal's lock would otherwise hold all of it. */
const COMMITS_AT_ONCE = 6;

/** A call that has passed every check. */
interface Admitted {
  readonly known: Omit<Call<Caller | undefined>, 'idempotencyKey' | 'signal' | 'log'> & { accounts: CallerAccounts };
  log(): Logger;
  readonly tool: Tool;
  readonly input: unknown;
  /** The tool has a `dry_run` member, and it is set. */
  readonly dryRun: boolean;
  readonly contextId: string | undefined;
}

export type Execute = (admitted: Admitted) => Promise<JsonObject>;

/** One run of a handler. Only a keyed write holds a claim. */
type Run = Pick<Call, 'idempotencyKey'> & Partial<Attempt> & { signal(): AbortSignal };

/** Makes the reply, and writes what must commit together with it. */
type RecordReply = (tx: Transaction, makeReply: () => Promise<JsonObject>) => Promise<JsonObject>;

export function createExecutor({ store, clock, config }: Platform, claims: Claims, intake: Intake): Execute {
  const deadline = { timeoutMs: config.limits.handler_seconds * SECOND };
  const commits = store.engine.name === 'postgres' ? new Gate(COMMITS_AT_ONCE) : undefined;
  const commitFor = (caller: Caller | undefined, work: (tx: Transaction) => Promise<JsonObject>): Promise<JsonObject> =>
    commits?.through(caller?.principalId ?? '', () => store.transaction(work)) ?? store.transaction(work);

  async function handle(
    { tool, input, contextId, dryRun, known, log }: Admitted,
    { idempotencyKey, isRepeat, signal, held }: Run,
    record?: RecordReply,
  ): Promise<JsonObject> {
    const members = {
      idempotencyKey,
      isRepeat,
      ...known,
      ...deferrals,
      commit: <Result>(work: (tx: Transaction) => Promise<Result>): Promise<Result> =>
        store.transaction(async (tx) => {
          const result = await work(tx);
          if (held) await claims.keep(tx, held);
          return result;
        }),
    };
    const call = withSignalAndLog(members, { signal, log });
    // These are checked this late so that a retry still learns what it did, whatever has changed since.
    const refusal = call.account && statusRefusal(call.account, tool);
    if (refusal) throw refusal;
    if (tool.task) await intake.check(call);
    const isEnrolled = record !== undefined && !dryRun;
    return conclude(
      await runSellerCode(() => tool.handler(input, call)),
      { tool, call, contextId, isEnrolled },
      record,
    );
  }

  async function conclude(outcome: Outcome, submission: Submission, record?: RecordReply): Promise<JsonObject> {
    const { output } = submission.tool;
    if (!record && typeof outcome !== 'function' && !(outcome instanceof Deferral)) return asReply(outcome, output);
    try {
      return await commitFor(submission.call.caller, (tx) => {
        const makeReply = async (): Promise<JsonObject> => {
          const made = typeof outcome === 'function' ? await runSellerCode(() => outcome(tx)) : outcome;
          return made instanceof Deferral ? intake.accept(tx, made, submission) : asReply(made, output);
        };
        return record ? record(tx, makeReply) : makeReply();
      });
    } catch (error) {
      if (error instanceof StartOver) return conclude(await error.next(), submission, record);
      throw error;
    }
  }

  async function write(call: Admitted, caller: Caller, key: string): Promise<JsonObject> {
    const { tool } = call;
    const { principalId, formerIds } = caller;
    const accountId = call.known.account?.account_id;
    const wanted = {
      id: claimId(principalId, accountId ?? null, key),
      principal_id: principalId,
      account_id: accountId ?? null,
      tool: tool.name,
      key_prefix: keyPrefix(key),
      fingerprint: fingerprint(call.known.request),
      repeatable: tool.safeToRepeat ?? false,
    };
    if (formerIds) wanted.id = await claimIdAcrossLinks(store.reader, { key, formerIds }, wanted);
    const { id } = wanted;
    const claim = await claims.acquire(wanted, tool.output);
    if ('replay' in claim) return { ...claim.replay, replayed: true };

    const record: RecordReply = async (tx, makeReply) => {
      const applied = !call.dryRun;
      if (applied) await enrolConfirmed(tx, caller, clock());
      const reply = await makeReply();
      const entry = { action: 'tool.called', principalId, subject: id, details: { tool: tool.name } };
      // Together, so that they share a round trip.
      await Promise.all([
        claims.commit(tx, claim.held, reply),
        applied && audit(tx, { at: clock(), actor: actorOf(caller), ...entry }),
      ]);
      return reply;
    };
    return whileHolding(claim, async (signal) => {
      if (!call.dryRun) await confirmIdentity(store, caller);
      return handle(call, { idempotencyKey: id, ...claim, signal }, record);
    });
  }

  /** A run that outlives its deadline may still commit, or free the key, unless another has taken the claim over. */
  async function whileHolding(
    { held, isRepeat }: Attempt,
    run: (signal: () => AbortSignal) => Promise<JsonObject>,
  ): Promise<JsonObject> {
    // A refusal says that this run did nothing, but not that an earlier one did nothing.
    const freesKey = (error: unknown): boolean => error instanceof AdcpError && !isRepeat;
    const heartbeat = setInterval(() => {
      claims.leaseUntil(held, clock() + CLAIM_LEASE_MS).catch(() => {});
    }, CLAIM_LEASE_MS / 3).unref();
    try {
      return await withLazyDeadline(deadline, (signal) =>
        run(signal).catch(async (error) => {
          if (freesKey(error)) await store.transaction((tx) => claims.release(tx, held));
          throw error;
        }),
      );
    } catch (error) {
      clearInterval(heartbeat);
      // Nobody knows how far it got, so the key stays bound. If this write fails too, the lease runs out by itself.
      if (!freesKey(error)) await claims.leaseUntil(held, clock()).catch(() => {});
      throw error;
    } finally {
      clearInterval(heartbeat);
    }
  }

  return (call) => {
    if (isKeyed(call.tool))
      return write(call, call.known.caller as Caller, call.known.request.idempotency_key as string);
    // Each call of a keyless write is an operation of its own.
    const idempotencyKey = call.tool.kind === 'write' ? digestOf(randomUUID()) : undefined;
    return withLazyDeadline(deadline, (signal) => handle(call, { idempotencyKey, signal }));
  };
}
