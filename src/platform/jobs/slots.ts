const PER_LANE = 16;
const PER_PRINCIPAL = 64;
const WORKING_PER_POOL = 128;
/** A job begins with queries. More jobs than this at once would queue everyone else's behind them. */
const STARTING_PER_POOL = 32;
const SLOW_IN_FLIGHT = 512;
/** Most jobs in flight hold a socket. Past this many, slow lanes start nothing and no job steps aside. */
const CROWDED = 2048;
const MAX_REMEMBERED_LANES = 100_000;

export const POOLS = ['quick', 'slow'] as const;

type Pool = (typeof POOLS)[number];

export function laneOf(principalId: string | undefined, name: string): string {
  return `${principalId ?? ''} ${name}`;
}

export interface Slot {
  /** It has been demoted. */
  readonly tookLong: boolean;
  /** The job has had time for its first queries. Stepping aside or ending says so too. */
  underWay(): void;
  /** The job only waits for the other side now, so another lane's may start. */
  stepAside(): void;
  /** The other side has answered. A quick lane's next job need not wait until that is recorded. */
  answered(): void;
  /** Moves a job that is taking long out of the quick pool, and its lane with it. */
  demote(): void;
  release(outcome: { failed: boolean }): void;
}

/**
 * How many jobs this process may run at once. Lanes that were slow or failed last time draw on a pool of their own, so
 * that dead endpoints delay only each other.
 */
export class Slots {
  /** Jobs in flight, by lane and by share. */
  readonly #used = new Map<string, number>();
  readonly #inFlight = { quick: 0, slow: 0 };
  /** Those in flight that may be using the processor or the database. */
  readonly #working = { quick: 0, slow: 0 };
  readonly #starting = { quick: 0, slow: 0 };
  readonly #slowLanes = new Set<string>();

  poolOf(lane: string): Pool {
    return this.#slowLanes.has(lane) ? 'slow' : 'quick';
  }

  roomIn(pool: Pool): number {
    if (pool === 'slow' && this.#isCrowded) return 0;
    return Math.min(WORKING_PER_POOL - this.#working[pool], STARTING_PER_POOL - this.#starting[pool]);
  }

  roomFor(lane: string): number {
    const pool = this.poolOf(lane);
    const running = this.#used.get(lane) ?? 0;
    // An idle lane gets one job even when the slow pool is full: that is how it shows that it is well again.
    const allowed = pool === 'slow' ? Math.max(SLOW_IN_FLIGHT - this.#inFlight.slow, running ? 0 : 1) : PER_LANE;
    if (allowed === 0) return 0;
    const ofPrincipal = PER_PRINCIPAL - (this.#used.get(shareOf(lane, pool)) ?? 0);
    return Math.min(allowed, PER_LANE - running, ofPrincipal, this.roomIn(pool));
  }

  /** The seller's own lanes, such as the fan-out of events, serve everyone and never queue behind dead endpoints. */
  markSlow(lane: string): void {
    if (principalOf(lane) === '') return;
    if (this.#slowLanes.size >= MAX_REMEMBERED_LANES) this.#slowLanes.clear();
    this.#slowLanes.add(lane);
  }

  take(lane: string): Slot {
    let pool = this.poolOf(lane);
    let starting = true;
    let working = true;
    let counted = true;
    let tookLong = false;
    const underWay = (): void => {
      if (starting) this.#starting[pool]--;
      starting = false;
    };
    const stopWorking = (): void => {
      underWay();
      if (working) this.#working[pool]--;
      working = false;
    };
    const leave = (): void => {
      stopWorking();
      if (counted) this.#count(lane, pool, -1);
      counted = false;
    };
    this.#starting[pool]++;
    this.#working[pool]++;
    this.#count(lane, pool, 1);
    return {
      get tookLong(): boolean {
        return tookLong;
      },
      underWay,
      stepAside: () => {
        underWay();
        if (!this.#isCrowded) stopWorking();
      },
      answered: () => {
        if (!working && pool === 'quick') leave();
      },
      demote: () => {
        tookLong = true;
        stopWorking();
        this.#count(lane, pool, -1);
        pool = 'slow';
        this.#count(lane, pool, 1);
        this.markSlow(lane);
      },
      release: ({ failed }) => {
        leave();
        if (failed || tookLong) this.markSlow(lane);
        else this.#slowLanes.delete(lane);
      },
    };
  }

  get #isCrowded(): boolean {
    return this.#inFlight.quick + this.#inFlight.slow >= CROWDED;
  }

  #count(lane: string, pool: Pool, change: number): void {
    this.#inFlight[pool] += change;
    for (const name of [lane, shareOf(lane, pool)]) {
      const used = (this.#used.get(name) ?? 0) + change;
      if (used === 0) this.#used.delete(name);
      else this.#used.set(name, used);
    }
  }
}

/** A principal is capped in each pool apart, so that its own dead endpoints do not delay its healthy ones. */
function shareOf(lane: string, pool: Pool): string {
  return `${pool}:${principalOf(lane)}`;
}

function principalOf(lane: string): string {
  return lane.slice(0, lane.indexOf(' '));
}
