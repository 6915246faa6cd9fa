import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { check } from './check/index.js';
import { DAY, MINUTE, openClock } from './clock.js';
import { prepareFaults } from './faults.js';
import { openJournal } from './journal.js';
import { prepareLoad } from './load/index.js';
import { seeded } from './random.js';
import { withSystem } from './system/index.js';

/** A run that takes longer than this has hung. Its calls then end unanswered, which the checker reports. */
const timeLimitMs = (kills) => 600_000 + kills * 10_000;
/** How long what is owed may take, once the load has ended. */
const PATIENCE_MS = 180_000;
/** The same, for what a spoiled seller is expected never to send. */
const SHORT_PATIENCE_MS = 10_000;
const KILLS_PER_RESTORE = 250;
/** Both agents have an `account-1`, which must not meet. */
const TEAMS = ['north-1', 'south-1', 'north-2'];

/** A long run is there for its kills, so the rest leaves them the processor. */
const paceFor = (kills) =>
  kills > 100 ? { errandEveryMs: 2500, killsPerRound: 125 } : { errandEveryMs: kills ? 700 : 200, killsPerRound: 25 };

/**
 * One run on one engine, with its files in `folder`. Gives the journal's entries. With no `kills` there are no faults,
 * and the load plays one round. `hopeless` names the rules that a spoiled seller is expected to break.
 */
export async function runChaos({ engine, seed, kills, folder, flaw, teams = TEAMS, hopeless = [], ...rest }) {
  const { restores = Math.ceil(kills / KILLS_PER_RESTORE) } = rest;
  const clock = openClock(join(folder, 'clock'));
  // To the next 01:00, so that a day ends only when the run says so.
  clock.skip(Math.ceil((DAY - (clock.now() % DAY)) / MINUTE) + 60);
  const journal = openJournal(join(folder, 'journal.jsonl'), clock);
  const random = seeded(`${seed}/${engine}`);
  const run = { engine, flaw, folder, clock, journal, signal: AbortSignal.timeout(timeLimitMs(kills)) };

  await withSystem({ ...run, random }, async (system) => {
    const world = { ...run, ...system, ...paceFor(kills) };
    const load = await prepareLoad(world, teams, random.fork('load'));
    const faults = prepareFaults(world, kills, random.fork('faults'));

    /** Plays the load until `work` is done, and then lets every call end. */
    async function underLoad(work) {
      const working = work();
      const playing = load.playUntil(working);
      const result = await working;
      await faults.hurry(playing);
      return result;
    }

    async function settle(rules, look) {
      const began = Date.now();
      const isAwaited = ({ rule }) => Date.now() - began < (hopeless.includes(rule) ? SHORT_PATIENCE_MS : PATIENCE_MS);
      do await sleep(1000).then(look);
      while (check(journal.entries, rules).some(isAwaited));
    }

    // A feed is owed the days that begin after it was bound.
    faults.night();
    const staleBackup = flaw === 'restores-a-stale-backup' && (await system.backUp());
    if (kills === 0) await load.playRound();

    // A fifth of the kills come after the last restore.
    const each = Math.floor((0.8 * kills) / (restores || 1));
    for (let restored = 0; restored < restores; restored++) {
      const { since, backup, remembered } = await underLoad(async () => {
        const afterBackup = Math.min(each, 3);
        await faults.deal(each - afterBackup);
        const before = { since: clock.now(), remembered: load.latest() };
        const [backup] = await Promise.all([staleBackup || system.backUp(), faults.kill(afterBackup)]);
        // These seconds, and the reports of this night, are what the restore forgets.
        faults.night();
        await sleep(2000);
        return { ...before, backup };
      });
      await system.restore(backup, since);
      await faults.hurry(load.recover(remembered));
    }
    await underLoad(() => faults.deal(kills - restores * each));

    await faults.hurry(load.finish());
    faults.night();
    journal.note('figures', { rows: system.receivers.adServers.figures() });
    await faults.hurry(settle(['missing event', 'wrong sum']));
    await faults.hurry(settle(['ledger differs'], load.readBack));
  });
  return journal.entries;
}
