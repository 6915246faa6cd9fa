import { type Clock, SECOND } from '../../platform/clock.ts';
import { AdcpError } from '../../protocol/errors.ts';

const BURST_SECONDS = 5;
const SWEEP_ABOVE = 10_000;

/** Throws `RATE_LIMITED` if the principal has used up its allowance. Each replica counts for itself. */
type RateLimit = (principalId: string) => void;

export function rateLimit(clock: Clock, perSecond: number, what: string): RateLimit {
  const burst = Math.max(1, perSecond * BURST_SECONDS);
  const buckets = new Map<string, { tokens: number; at: number }>();
  const tokensIn = (bucket: { tokens: number; at: number }, now: number): number =>
    Math.min(burst, bucket.tokens + (Math.max(0, now - bucket.at) / SECOND) * perSecond);
  let sweepAbove = SWEEP_ABOVE;

  return (principalId) => {
    const now = clock();
    const bucket = buckets.get(principalId);
    const tokens = bucket ? tokensIn(bucket, now) : burst;
    if (tokens < 1) {
      throw new AdcpError('RATE_LIMITED', `The limit is ${perSecond} ${what} a second for each principal.`, {
        retry_after: (1 - tokens) / perSecond,
      });
    }
    buckets.set(principalId, { tokens: tokens - 1, at: now });

    if (buckets.size <= sweepAbove) return;
    for (const [id, other] of buckets) if (tokensIn(other, now) === burst) buckets.delete(id);
    sweepAbove = buckets.size + SWEEP_ABOVE;
  };
}
