import type { JsonObject } from '../json.ts';
import { formatUnits, quickUnitsOf, scaleOf } from './decimal.ts';
import type { ControlTotal } from './evidence.ts';

const AMOUNT = /^-?\d+(\.\d+)?$/;

/** Counts rows and sums their columns exactly. */
export class Tally {
  rowCount = 0;
  /** A sum is `units` and `more`, which takes what a number holds exactly, as that is far quicker. */
  readonly #sums: { like: ControlTotal; units: bigint; more: number; scale: number }[];

  /** Sums the columns that `like` names, keeping each one's unit and at least its decimal places. */
  constructor(like: readonly ControlTotal[]) {
    this.#sums = like.map((total) => ({ like: total, units: 0n, more: 0, scale: scaleOf(total.value) }));
  }

  add(row: JsonObject): void {
    this.rowCount++;
    for (const sum of this.#sums) {
      const cell = row[sum.like.name];
      if (cell === null) continue;
      const amount = String(cell);
      if (!AMOUNT.test(amount)) throw new Error(`Row ${this.rowCount} has no amount in ${sum.like.name}.`);
      const scale = scaleOf(amount);
      if (scale > sum.scale) {
        sum.units = (sum.units + BigInt(sum.more)) * 10n ** BigInt(scale - sum.scale);
        sum.more = 0;
        sum.scale = scale;
      }
      const units = quickUnitsOf(amount);
      if (scale === sum.scale && typeof units === 'number' && Number.isSafeInteger(sum.more + units)) sum.more += units;
      else sum.units += BigInt(units) * 10n ** BigInt(sum.scale - scale);
    }
  }

  get totals(): ControlTotal[] {
    return this.#sums.map(({ like, units, more, scale }) => ({
      ...like,
      value: formatUnits(units + BigInt(more), scale),
    }));
  }
}

/** Whether two lists state the same amounts, in any order and with any trailing zeros. */
export function sameTotals(a: readonly ControlTotal[], b: readonly ControlTotal[]): boolean {
  const spelled = (totals: readonly ControlTotal[]): string =>
    totals
      .map(({ name, value, value_type, unit }) => {
        const amount = value.includes('.') ? value.replace(/(?:\.0+|(?<=[1-9])0+)$/, '') : value;
        return JSON.stringify([name, amount, value_type, unit]);
      })
      .sort()
      .join();
  return spelled(a) === spelled(b);
}
