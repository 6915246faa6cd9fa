// How a generation's proof moves with each check and with time. No I/O.
import { DAY, HOUR, MINUTE, SECOND } from '../../platform/clock.ts';
import type { Platform } from '../../platform/platform.ts';
import { fromJson, toJson } from '../../platform/store/columns.ts';
import type { SetupStep } from '../../protocol/destinations.ts';
import type { PrincipalChangeReason } from '../../protocol/notifications.ts';
import type { ProofResult } from '../../providers/provider.ts';
import type { Generation } from './generation.ts';

type ProofState = Pick<Generation, 'state' | 'step' | 'rejection' | 'setup_expires_at' | 'setup_notice'>;

/** Without a `reason`, there is nothing to tell the caller. */
export type Transition = { change: Partial<Generation>; reason?: PrincipalChangeReason };

interface ProofTiming {
  readonly setupTtlMs: number;
  /** How long before its end a setup is announced as expiring. */
  readonly noticeMs: number;
  readonly recheckMs: number;
  readonly pendingMs: { readonly min: number; readonly max: number };
}

export function proofTiming({ mode, config: { destinations } }: Platform): ProofTiming {
  const setupTtlMs = destinations.setup_ttl_seconds * SECOND;
  const defaultRecheckMs = mode === 'dev' ? 10 * SECOND : 6 * HOUR;
  return {
    setupTtlMs,
    noticeMs: Math.min(DAY, setupTtlMs / 2),
    recheckMs: destinations.recheck_seconds ? destinations.recheck_seconds * SECOND : defaultRecheckMs,
    pendingMs: mode === 'dev' ? { min: SECOND, max: SECOND } : { min: 10 * SECOND, max: 5 * MINUTE },
  };
}

const NO_SETUP = { step: null, rejection: null, setup_expires_at: null, setup_notice: null };

export function awaiting(step: SetupStep, now: number, timing: ProofTiming): ProofState {
  return { ...NO_SETUP, state: 'action_required', step: toJson(step), setup_expires_at: now + timing.setupTtlMs };
}

export function setupHasExpired(proof: ProofState, now: number): boolean {
  return proof.setup_expires_at !== null && proof.setup_expires_at <= now;
}

export function afterCheck(before: Generation, result: ProofResult, now: number, timing: ProofTiming): Transition {
  if (result.outcome === 'unavailable') return { change: { unreachable_since: before.unreachable_since ?? now } };

  const answered = { checked_at: now, unreachable_since: null };
  const wasReady = before.state === 'ready';
  const lost = wasReady ? 'proof_invalidated' : 'destination_state_changed';
  switch (result.outcome) {
    case 'proven':
      return {
        change: { ...NO_SETUP, state: 'ready', pin: result.pin ?? before.pin, ...answered },
        reason: wasReady ? undefined : 'destination_state_changed',
      };
    case 'rejected':
      return { change: { ...NO_SETUP, state: 'rejected', rejection: result.message, ...answered }, reason: lost };
    case 'waiting':
      if (!before.step) return { change: { ...awaiting(result.step, now, timing), ...answered }, reason: lost };
      return {
        change: { step: toJson<SetupStep>(result.step), ...answered },
        reason: fromJson(before.step).action === result.step.action ? undefined : 'other',
      };
  }
}

export function afterTime(proof: ProofState, now: number, timing: ProofTiming): Transition {
  if (proof.setup_expires_at === null || now < proof.setup_expires_at - timing.noticeMs) return { change: {} };
  const notice = setupHasExpired(proof, now) ? 'setup_expired' : 'setup_expiring';
  return { change: { setup_notice: notice }, reason: notice === proof.setup_notice ? undefined : notice };
}

/** Nothing, if only a sync can move the proof on. A caller is likeliest to act early, so early checks come faster. */
export function nextCheckAt(proof: ProofState, now: number, timing: ProofTiming): number | undefined {
  if (proof.state === 'ready') return now + timing.recheckMs;
  if (proof.setup_expires_at === null || proof.setup_notice === 'setup_expired') return undefined;
  const waited = now - (proof.setup_expires_at - timing.setupTtlMs);
  const delay = Math.min(timing.pendingMs.max, Math.max(timing.pendingMs.min, waited / 10));
  const noticeAt = proof.setup_notice ? proof.setup_expires_at : proof.setup_expires_at - timing.noticeMs;
  return Math.min(now + delay, noticeAt);
}
