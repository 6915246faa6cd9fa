// Checks a period's rows and puts them in canonical order, before anything is stored.
import { batched } from '../../../platform/tabular/batches.ts';
import { CellError, canonicalCell } from '../../../platform/tabular/cells.ts';
import type { Column, Row } from '../../../platform/tabular/columns.ts';
import { BadRows, type GivenRow, type GivenRows, quoted } from '../../../platform/tabular/given-rows.ts';
import { readRows, type UploadFormat } from '../../../platform/tabular/read.ts';
import { cellJson } from '../../../platform/tabular/row-json.ts';
import { LineSorter } from '../../../platform/tabular/sorter.ts';
import { TotalsRowFinder } from '../../../platform/tabular/totals-row.ts';
import { canonicalJson } from '../../../protocol/json.ts';
import { Tally } from '../../../protocol/reporting/totals.ts';
import type { Shape } from '../catalog/shape.ts';

export interface StagedRows {
  /** Each media buy that has rows, with the number of its first. */
  readonly buys: ReadonlyMap<string, number>;
  readonly tally: Tally;
  /** Each row's canonical text, in canonical order. Throws `BadRows` on reaching a repeated key. */
  sorted(): AsyncIterable<string[]>;
}

type Identity = { seller: string; account_id: string };

export async function* numbered(rows: AsyncIterable<object> | Iterable<object>): GivenRows {
  let at = 0;
  for await (const batch of batched(rows)) yield batch.map((values) => ({ at: ++at, values }));
}

/** Frontdesk fills these in, so a file may leave them out. */
const STAMPED = ['seller', 'account_id'];

export function rowsInFile(format: UploadFormat, bytes: AsyncIterable<Uint8Array>, { columns }: Shape): GivenRows {
  const wanted = columns.map((column) => (STAMPED.includes(column.name) ? { ...column, nullable: true } : column));
  return readRows(format, bytes, wanted);
}

interface Staging {
  readonly rows: GivenRows;
  readonly shape: Shape;
  readonly identity: Identity;
  /** For a file, in which a row of totals would pass for a real one and double every sum. */
  readonly refuseTotals?: boolean;
  readonly signal?: AbortSignal;
}

function totalsFinder({ columns, primaryKeys, zeroTotals }: Shape): TotalsRowFinder {
  const metrics = columns.filter(({ name }) => zeroTotals.some((total) => total.name === name));
  return new TotalsRowFinder(primaryKeys.slice(STAMPED.length), metrics);
}

function totalsRow(row: number, cause: string): BadRows {
  const confirm = 'if the file has no totals, send it again with --all-rows-real (all_rows_real=true)';
  return new BadRows(`it is a row of totals, going by its ${cause}; leave it out, or ${confirm}`, { row });
}

export async function withStagedRows<Result>(
  { rows, shape, identity, refuseTotals, signal }: Staging,
  use: (staged: StagedRows) => Promise<Result>,
): Promise<Result> {
  const columns = shape.columns.filter(({ name }) => !STAMPED.includes(name));
  const keyCount = shape.primaryKeys.length - STAMPED.length;
  const toRow = rowChecker(columns, identity);
  const toText = rowSpeller(columns, identity);
  const tally = new Tally(shape.zeroTotals);
  const sorter = new LineSorter();
  const buys = new Map<string, number>();
  const totals = refuseTotals ? totalsFinder(shape) : undefined;

  function toLine(given: GivenRow): string {
    const row = toRow(given);
    const buy = row.media_buy_id as string;
    if (!buys.has(buy)) buys.set(buy, given.at);
    // A total over rows that were then filtered out is no longer their sum.
    if (totals && /^(grand |sub)?totals?:?$/i.test(buy)) throw totalsRow(given.at, 'name');
    totals?.add(given.at, row);
    tally.add(row);
    // Keys come first and stamps never differ, so lines sort as `sortKeyOf` would. JSON holds no raw tab.
    const cells = columns.map(({ name }) => cellJson(row[name] ?? null));
    cells.push(String(given.at));
    return cells.join('\t');
  }

  // Quicker than `split`. The cells are numbered from 1.
  const cellsOfLine = new RegExp(`^${'([^\\t]*)\\t'.repeat(columns.length)}(\\d+)`);

  async function* sorted(): AsyncIterable<string[]> {
    let last: string[] = [];
    for await (const lines of sorter.sorted()) {
      signal?.throwIfAborted();
      yield lines.map((line) => {
        const cells = cellsOfLine.exec(line) as string[];
        let key = keyCount;
        while (key > 0 && cells[key] === last[key]) key--;
        if (key === 0) throw repeated(Number(last.at(-1)), Number(cells.at(-1)), shape);
        last = cells;
        return toText(cells);
      });
    }
  }

  try {
    for await (const batch of rows) {
      signal?.throwIfAborted();
      await sorter.add(batch.map(toLine));
    }
    const total = totals?.find();
    if (total) throw totalsRow(total, 'amounts, which are the sum of other rows');
    return await use({ buys, tally, sorted });
  } finally {
    await sorter.close();
  }
}

function repeated(one: number, other: number, { primaryKeys }: Shape): BadRows {
  const keys = primaryKeys.slice(STAMPED.length).join(', ');
  return new BadRows(`it has the same ${keys} as row ${Math.min(one, other)}`, { row: Math.max(one, other) });
}

/** Makes a row's canonical text from the JSON of its cells, which are numbered from 1 in the order of `columns`. */
function rowSpeller(columns: readonly Column[], identity: Identity): (cells: readonly string[]) => string {
  const names = columns.map(({ name }) => name);
  const places = names.toSorted().map((name) => names.indexOf(name) + 1);
  // No column's name and no stamp holds a NUL, so this marks where the cells go.
  const blank = canonicalJson({ ...Object.fromEntries(names.map((name) => [name, '\0'])), ...identity });
  const [opening = '', ...between] = blank.split(cellJson('\0'));
  return (cells) => places.reduce((text, place, at) => text + cells[place] + between[at], opening);
}

function rowChecker(columns: readonly Column[], identity: Identity): (given: GivenRow) => Row {
  const blank: Row = Object.fromEntries(columns.map(({ name }) => [name, null]));
  const names = new Set([...Object.keys(blank), ...STAMPED]);
  const stamps = Object.entries(identity);

  return ({ at, values }) => {
    const given = values as Record<string, unknown>;
    for (const name in given) {
      if (!names.has(name)) throw new BadRows('the report has no such column', { row: at, column: name });
    }
    for (const [name, stamp] of stamps) {
      if (given[name] !== undefined && given[name] !== stamp) throw badValue(at, name, given[name], `is not ${stamp}`);
    }
    const row = { ...blank };
    for (const column of columns) {
      try {
        row[column.name] = canonicalCell(column, given[column.name]);
      } catch (error) {
        throw error instanceof CellError ? badValue(at, column.name, given[column.name], error.message) : error;
      }
    }
    return row;
  };
}

function badValue(row: number, column: string, value: unknown, problem: string): BadRows {
  const shown = (value ?? '') === '' || typeof value === 'object' ? 'the value' : quoted(String(value));
  return new BadRows(`${shown} ${problem}`, { row, column });
}
