// Turns staged rows into one slice's next revision, stored but not yet published.
import { DAY } from '../../../platform/clock.ts';
import { newId } from '../../../platform/ids.ts';
import { fromJson } from '../../../platform/store/columns.ts';
import type { Reader } from '../../../platform/store/store.ts';
import { ahead, inBatches } from '../../../platform/tabular/batches.ts';
import type { Row } from '../../../platform/tabular/columns.ts';
import { BadRows, quoted } from '../../../platform/tabular/given-rows.ts';
import { parseRows } from '../../../platform/tabular/row-json.ts';
import { type Kept, Spool } from '../../../platform/tabular/spool.ts';
import { AdcpError } from '../../../protocol/errors.ts';
import { coveredBuys } from '../../../protocol/reporting/coverage.ts';
import { joinedInPieces, RowsDigest } from '../../../protocol/reporting/digests.ts';
import type { ControlTotal } from '../../../protocol/reporting/evidence.ts';
import type { Revision } from '../../../protocol/reporting/ledger.ts';
import { Tally } from '../../../protocol/reporting/totals.ts';
import type { KnownReport } from '../catalog/catalog.ts';
import type { Context, Slice } from '../context.ts';
import { sealChunk, writeBody } from '../ledger/bodies.ts';
import type { StatedBuys } from '../ledger/lists.ts';
import type { StagedRows } from './stage.ts';

export interface Publication {
  readonly report: KnownReport;
  readonly seller: string;
  readonly final: boolean;
  /** No later than the period's end. */
  readonly dataThrough: number | undefined;
}

export interface Draft {
  readonly slice: Slice;
  readonly rowsDigest: string;
  readonly rowCount: number;
  readonly totals: ControlTotal[];
  /** Missing when the slice's newest revision already says the same. */
  readonly stored?: { readonly revisionId: string; readonly contentDigest: string };
}

type Head = { ordinal: number; rowsDigest: string; revision: Omit<Revision, keyof StatedBuys> };

export async function headOf(db: Reader, sliceId: string): Promise<Head | undefined> {
  const found = await db
    .selectFrom('report_revisions')
    .selectAll()
    .where('slice_id', '=', sliceId)
    .orderBy('ordinal', 'desc')
    .limit(1)
    .executeTakeFirst();
  return found && { ordinal: found.ordinal, rowsDigest: found.rows_digest, revision: fromJson(found.body) };
}

export async function isOfficial(db: Reader, sliceId: string | null): Promise<boolean> {
  return sliceId !== null && (await headOf(db, sliceId))?.revision.finality === 'official';
}

/** Whether the rows add nothing to the newest revision. Throws if they would change an official one. */
export function repeats(head: Head | undefined, rowsDigest: string, { final, dataThrough }: Publication): boolean {
  const official = head?.revision.finality === 'official';
  if (official && head.rowsDigest !== rowsDigest) {
    const id = head.revision.reporting_revision_id;
    throw new AdcpError('INVALID_STATE', `This period's revision ${id} is official. Correct it with an adjustment.`);
  }
  if (head?.rowsDigest !== rowsDigest) return false;
  const { data_through: before } = head.revision;
  const advances = dataThrough !== undefined && (before === null || dataThrough > Date.parse(before));
  return official || !(final || advances);
}

export function checkBuys(staged: StagedRows, slice: Slice): void {
  const known = new Set(slice.known);
  for (const [buy, row] of staged.buys) {
    if (known.has(buy)) continue;
    const cause = `${quoted(buy)} is not one of the period's media buys; if it should be, correct their list`;
    throw new BadRows(cause, { row, column: 'media_buy_id' });
  }
}

/** A report speaks only for the buys in its scope, and the packages that it covers. */
async function coveredBy(slice: Slice, staged: StagedRows, like: ControlTotal[]): Promise<Omit<StagedRows, 'buys'>> {
  const gaps = new Map<unknown, readonly unknown[]>(
    coveredBuys(slice.buys).map((buy) => [buy.media_buy_id, buy.limitation?.package_ids ?? []]),
  );
  if ([...staged.buys.keys()].every((buy) => gaps.get(buy)?.length === 0)) return staged;
  const isCovered = (row: Row): boolean => gaps.get(row.media_buy_id)?.includes(row.package_id) === false;

  async function* covered(): AsyncIterable<string[]> {
    for await (const texts of staged.sorted()) {
      const rows = parseRows(texts.join(), ',');
      yield texts.filter((_text, at) => isCovered(rows[at] as Row));
    }
  }

  const tally = new Tally(like);
  for await (const texts of staged.sorted()) {
    for (const row of parseRows(texts.join(), ',')) if (isCovered(row)) tally.add(row);
  }
  return { tally, sorted: covered };
}

export async function draft(context: Context, how: Publication, slice: Slice, staged: StagedRows): Promise<Draft> {
  const { store, clock } = context;
  const { tally, sorted } = await coveredBy(slice, staged, how.report.shape.zeroTotals);
  const { rowCount, totals } = tally;
  const revisionId = newId('rrev');
  const [canonical, content] = [RowsDigest.canonical(), RowsDigest.ofRevision(revisionId, rowCount, totals)];

  function toChunk(texts: string[], place: number): Promise<Buffer> {
    const pieces = [...joinedInPieces(texts)].map((piece, at) => Buffer.from((at === 0 ? '[' : ',') + piece));
    const json = Buffer.concat([...pieces, Buffer.from(']')]);
    for (const digest of [canonical, content]) digest.addJoined(json.subarray(1, -1));
    return sealChunk(context, revisionId, place, json);
  }

  // The chunks wait here, as only the last row settles whether any is to be stored.
  const spool = new Spool();
  try {
    const chunks: Kept[] = [];
    for await (const chunk of ahead(inBatches(sorted()), toChunk)) chunks.push(await spool.keep(chunk));
    const measured = { slice, rowsDigest: canonical.finish(), rowCount, totals };
    if (repeats(await headOf(store.reader, slice.id), measured.rowsDigest, how)) return measured;

    const orphan = { revision_id: revisionId, clear_at: clock() + DAY };
    await store.transaction((tx) => tx.insertInto('report_orphans').values(orphan).execute());
    await writeBody(context, revisionId, chunks);
    return { ...measured, stored: { revisionId, contentDigest: content.finish() } };
  } finally {
    await spool.close();
  }
}
