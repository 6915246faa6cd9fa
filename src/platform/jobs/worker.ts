import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../clock.ts';
import type { Transaction } from '../store/store.ts';
import type { JobHandler } from './job.ts';
import { ensureRecurring, LEASE_MS, type LeasedJob, LeaseLost, leasesOn, renewAll } from './leases.ts';
import { createBeat, createGate } from './pace.ts';
import { JOB_DUE } from './queue.ts';
import { runJob, type WorkerPlatform } from './run.ts';
import { Scout } from './scout.ts';
import { type Slot, Slots } from './slots.ts';
import { type Turn, Turns } from './turns.ts';

const POLL_MS = 250;
const SLOW_AFTER_MS = 500;
/** When hundreds of endpoints time out together, recording that must leave connections for everyone else. */
const SLOW_COMMITS = 4;
const STOP_GRACE_MS = 3 * SECOND;

export interface Worker {
  /** Makes sure that each recurring job exists. */
  prepare(): Promise<void>;
  /** Runs jobs as they come due, until `stop`. */
  start(): void;
  /** Runs every job that is due, and those that they cause, and returns when none is left. */
  drain(): Promise<void>;
  /** Lets running jobs finish for a moment, then puts the rest back on the queue. */
  stop(): Promise<void>;
}

export function createWorker(platform: WorkerPlatform, handlers: readonly JobHandler[]): Worker {
  const { store, clock, log } = platform;
  const handlerOf = new Map<string, JobHandler>(handlers.map((handler) => [handler.kind, handler]));
  const leaseDue = leasesOn([...handlerOf.keys()]);
  const scout = new Scout(store.reader);
  const slots = new Slots();
  const turns = new Turns(slots);
  const running = new Map<Promise<void>, { job: LeasedJob; abort: AbortController }>();
  const beat = createBeat();
  const slowCommits = createGate(SLOW_COMMITS);
  const stopping = new AbortController();
  let polling: Promise<void> | undefined;
  let leasing: Promise<void> | undefined;
  let heartbeat: NodeJS.Timeout | undefined;
  let started = 0;

  async function look(): Promise<void> {
    for (const { lane, failing } of await scout.look(clock())) {
      if (failing) slots.markSlow(lane);
      turns.add(lane);
    }
  }

  async function leaseRound(round: Turn[]): Promise<void> {
    const leased = new Map<LeasedJob, Slot>();
    const giveBack = (): void => {
      for (const slot of leased.values()) slot.release({ failed: false });
      leased.clear();
    };
    try {
      await store.transaction(async (tx) => {
        giveBack();
        for (const { lane, share } of round) {
          const limit = Math.min(share, slots.roomFor(lane));
          if (limit <= 0) continue;
          turns.remove(lane);
          const jobs = await leaseDue(tx, { lane, limit, now: clock() });
          if (jobs.length === limit) turns.add(lane);
          for (const job of jobs.sort((a, b) => a.id - b.id)) leased.set(job, slots.take(lane));
        }
      });
    } catch (error) {
      giveBack();
      throw error;
    }
    for (const [job, slot] of leased) launch(job, slot);
  }

  function launch(job: LeasedJob, slot: Slot): void {
    const abort = new AbortController();
    const demotion = setTimeout(() => {
      slot.demote();
      turns.refile(job.lane);
      wake();
    }, SLOW_AFTER_MS).unref();
    const run = runJob(platform, handlerOf.get(job.kind) as JobHandler, job, {
      signal: abort.signal,
      stepAside(): void {
        slot.stepAside();
        wake();
      },
      onRan(): void {
        // The wait for a commit says how busy this process is, and nothing about the lane.
        clearTimeout(demotion);
        slot.answered();
        wake();
      },
      async conclude<Result>(work: (tx: Transaction) => Promise<Result>): Promise<Result> {
        await beat();
        return slot.tookLong ? slowCommits(() => store.transaction(work)) : store.transaction(work);
      },
    }).then((outcome) => {
      clearTimeout(demotion);
      slot.release(outcome);
      turns.refile(job.lane);
      running.delete(run);
      wake();
    });
    heartbeat ??= setInterval(() => keepLeases().catch(report), LEASE_MS / 3).unref();
    running.set(run, { job, abort });
    started++;
  }

  async function keepLeases(): Promise<void> {
    const runs = [...running.values()];
    if (runs.length === 0) return;
    const jobs = runs.map(({ job }) => job);
    const lost = new Set(await store.transaction((tx) => renewAll(tx, jobs, clock())));
    for (const { job, abort } of running.values()) if (lost.has(job)) abort.abort(new LeaseLost());
  }

  function lease(): Promise<void> {
    const rounds = async (): Promise<void> => {
      while (turns.next().length > 0) {
        await beat();
        if (stopping.signal.aborted) return;
        await leaseRound(turns.next());
      }
    };
    leasing ??= rounds().finally(() => {
      leasing = undefined;
    });
    return leasing;
  }

  const report = (err: unknown): void => log.error({ err }, 'cannot read the job table');

  function wake(): void {
    if (polling && !leasing) lease().catch(report);
  }

  async function poll(): Promise<void> {
    const stopListening = store.onHint(JOB_DUE, (lane) => {
      turns.add(lane);
      wake();
    });
    while (!stopping.signal.aborted) {
      await look().then(wake, report);
      await sleep(POLL_MS, undefined, { signal: stopping.signal }).catch(() => {});
    }
    stopListening();
  }

  const allDone = (withinMs: number): Promise<unknown> =>
    Promise.race([Promise.all(running.keys()), sleep(withinMs, undefined, { ref: false })]);

  return {
    prepare: () =>
      store.transaction(async (tx) => {
        for (const { kind, recurring } of handlers) if (recurring) await ensureRecurring(tx, kind, clock());
      }),

    start(): void {
      polling ??= poll();
    },

    async drain(): Promise<void> {
      for (let idle = false; !idle; ) {
        const before = started - running.size;
        do await look();
        while (scout.inMidSweep);
        await lease();
        await Promise.all(running.keys());
        idle = started === before;
      }
    },

    async stop(): Promise<void> {
      stopping.abort();
      await Promise.allSettled([polling, leasing]);
      await allDone(STOP_GRACE_MS);
      for (const { abort } of running.values()) abort.abort(new Error('Frontdesk is stopping.'));
      await allDone(SECOND);
      clearInterval(heartbeat);
    },
  };
}
