// Asks the ad server for each buy's figures, from its start until they have settled.
import { defineJob, digestOf, type JobHandler, type Transaction, withDeadline } from '../../index.ts';
import { checkDelivery, type DeliveryAnswer } from '../ad-server/figures.ts';
import { type Buy, type BuyKey, keyOf } from '../buys/buy.ts';
import type { Buys } from '../buys/index.ts';
import { orderOf } from '../buys/order.ts';
import { findBuy, lockBuy } from '../buys/records.ts';
import { DAY, HOUR, MINUTE } from '../time.ts';
import { ALL_DAYS, type Day, type Days, eachDay, earlier, overlap, plusDays } from './days.ts';
import type { DeliveryContext, Save } from './parts.ts';
import { changesFrom, missingIn, type NewRow, placeOf, type RowState, rowsOf } from './rows.ts';
import { closeOf, countedDays, type Run, runOf } from './runs.ts';
import { NOTHING } from './sums.ts';

const TIMEOUT_MS = 2 * MINUTE;
/** Ad servers count with a lag. */
const COUNTED_AFTER_MS = 3 * HOUR;

export interface Reading {
  readonly job: JobHandler<BuyKey>;
  /** Call it when the buy's run has changed. */
  wake(tx: Transaction, run: Run): Promise<void>;
}

export function createReading(context: DeliveryContext, { adServerFor }: Buys, save: Save): Reading {
  const { db, zone, clock, trustedTime, jobs, settings } = context;
  const { read_every_minutes, reread_days } = settings.delivery;

  /** The recent days, and back to the first whose figures are missing. None, once all have settled. */
  async function daysToRead(run: Run, today: Day): Promise<Days> {
    const missing = missingIn(run, await rowsOf(db, run), ALL_DAYS, today).map(({ day }) => day);
    const from = missing.reduce(earlier, plusDays(today, -reread_days));
    return overlap(countedDays(run), { from, to: plusDays(today, 1) });
  }

  function rowsIn(answer: DeliveryAnswer, buy: Buy, run: Run, days: Days, askedAt: number): NewRow[] {
    const { complete_through, final_through = '' } = answer;
    const given = new Map(
      answer.rows.map(({ date: day, package_id, ...figures }) => [placeOf({ day, package_id }), figures]),
    );
    function stateOf(day: Day): RowState {
      const waited = askedAt - closeOf(zone, run, day);
      if (waited < 0) return 'partial';
      if (day <= final_through) return 'final';
      return (complete_through ? day <= complete_through : waited >= COUNTED_AFTER_MS) ? 'complete' : 'partial';
    }
    return [...eachDay(days)].flatMap((day) => {
      const state = stateOf(day);
      return buy.packages.map(({ package_id }) => ({
        day,
        package_id,
        figures: given.get(placeOf({ day, package_id })) ?? NOTHING,
        state,
      }));
    });
  }

  const job = defineJob<BuyKey>({
    kind: 'sales.read_delivery',
    async run({ payload: key, signal: stopping }) {
      const buy = (await findBuy(db, key)) as Buy;
      const run = await runOf(db, key);
      const askedAt = await trustedTime();
      const today = zone.dayOf(askedAt);
      const adServer = adServerFor(buy);
      const again = (ms: number): { againAt: number } => ({ againAt: clock() + ms });
      const hasSettled = run.ended_at !== undefined && today >= plusDays(countedDays(run).to, reread_days);
      // The seller may yet change to an ad server that can be read.
      const idle = async (): Promise<{ againAt: number } | undefined> => (hasSettled ? undefined : again(DAY));
      if (!adServer.readDelivery || !buy.trafficked) return idle;
      const days = await daysToRead(run, today);
      if (days.from >= days.to) return idle;

      const order = orderOf(buy);
      const query = { start_date: days.from, end_date: days.to, timezone: zone.name };
      const answer = await withDeadline({ timeoutMs: TIMEOUT_MS, signal: stopping }, async (signal) =>
        adServer.readDelivery?.(order, { ...query, signal }),
      );
      if (!answer) return idle;
      const rows = rowsIn(checkDelivery(answer, order), buy, run, days, askedAt);
      return async (tx) => {
        await lockBuy(tx, key);
        const changes = await changesFrom(tx, key, rows);
        await save(
          tx,
          key,
          changes.filter(({ before }) => before?.state !== 'final'),
        );
        return again(read_every_minutes * MINUTE);
      };
    },
  });

  return {
    job,
    wake(tx, run): Promise<void> {
      // A buy that has never run is owed no figures, and its start is a change too.
      const hasRun = Object.values(run.packages).some(({ spans }) => spans.length > 0);
      const runAt = Math.max(clock() + (hasRun ? 0 : read_every_minutes * MINUTE), zone.startOf(run.flight.from));
      return jobs.add(tx, job, keyOf(run), { key: `read/${digestOf(keyOf(run))}`, runAt });
    },
  };
}
