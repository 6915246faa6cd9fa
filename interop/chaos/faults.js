import { setTimeout as sleep } from 'node:timers/promises';
import { DAY, MINUTE } from './clock.js';

/** Longer than a job's lease of 15 seconds and a claim's of 9. */
const FREEZE_MS = 17_000;
/** Keys and webhooks last seven days, so a run either has fewer nights than that, or has them this far apart. */
const KILLS_PER_NIGHT = 20;

const FAULTS = {
  async freeze({ borrowReplica }) {
    await borrowReplica(async (replica) => {
      replica.signal('SIGSTOP');
      await sleep(FREEZE_MS);
      replica.signal('SIGCONT');
      // What it does with its stale leases is the point, so it is not killed at once.
      await sleep(2000);
    });
  },

  async 'receiver outage'({ receivers }) {
    receivers.down = true;
    await sleep(2000);
    receivers.down = false;
  },

  'database crash': ({ postgres }) => postgres.crashAndRecover(),

  async 'dropped connections'({ cable }) {
    cable.losesCommitReplies = true;
    await sleep(2000);
    cable.losesCommitReplies = false;
    cable.cut();
  },

  async 'full disk'({ replicas }) {
    for (const replica of replicas) replica.setDiskFull(true);
    await sleep(4000);
    for (const replica of replicas) replica.setDiskFull(false);
  },
};

const KINDS = {
  sqlite: ['freeze', 'receiver outage', 'full disk'],
  postgres: ['freeze', 'receiver outage', 'database crash', 'dropped connections'],
};

/** The faults of a run that has `allKills` in all. */
export function prepareFaults(world, allKills, random) {
  const { engine, replicas, clock, journal, signal, killsPerRound } = world;
  const [victims, pauses, order] = ['victims', 'kills', 'rounds'].map(random.fork);
  const killsPerNight = Math.min(Math.ceil(allKills / 3), KILLS_PER_NIGHT);
  const free = new Set(replicas);
  let killed = 0;

  function skip(minutes) {
    clock.skip(minutes);
    journal.note('skip', { minutes });
  }
  const night = () => skip(DAY / MINUTE);

  /** A replica suffers one fault of its own at a time. */
  async function borrowReplica(harm) {
    const replica = victims.pick([...free]);
    free.delete(replica);
    await harm(replica);
    free.add(replica);
  }

  async function kill(kills) {
    for (let left = kills; left > 0 && !signal.aborted; left--) {
      await sleep(pauses.between(0, 400));
      await borrowReplica(async (replica) => {
        // Reports are delivered in the seconds after a night, so the kills then wait for one.
        const wanted = killed % killsPerNight < 2 ? 'a report' : undefined;
        const during = await replica.catchAtWork({ wanted, momentMs: () => pauses.between(0, 15), signal });
        journal.note('fault', { kind: 'kill', since: clock.now(), during });
        await replica.kill();
        await replica.start();
      });
      if (++killed % killsPerNight === 0) night();
    }
  }

  async function dealRounds(rounds) {
    for (let round = 0; round < rounds && !signal.aborted; round++) {
      for (const kind of order.shuffled(KINDS[engine])) {
        await sleep(order.between(500, 2000));
        const since = clock.now();
        await FAULTS[kind]({ ...world, borrowReplica });
        journal.note('fault', { kind, since });
      }
    }
  }

  return {
    night,
    kill,
    /** Deals kills, and beside them rounds of the engine's other faults. */
    deal: (kills) => Promise.all([kill(kills), dealRounds(Math.round(kills / killsPerRound))]),

    /** Waits for `work`, and skips a minute now and then, so that leases and backoffs need not be waited out. */
    async hurry(work) {
      const done = work.then(() => true);
      for (let waitMs = 2000; !(await Promise.race([done, sleep(waitMs, false, { ref: false })])); waitMs += 1000) {
        skip(1);
      }
    },
  };
}
