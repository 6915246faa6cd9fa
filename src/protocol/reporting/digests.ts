import { createHash, type Hash } from 'node:crypto';
import { canonicalJson, digestOf, type JsonObject } from '../json.ts';
import type { ControlTotal } from './evidence.ts';
import type { Adjustment } from './ledger.ts';

/** The text by whose UTF-8 bytes `adcp_jcs_rows_v1` orders a row. */
export function sortKeyOf(row: JsonObject, primaryKeys: readonly string[]): string {
  const values = primaryKeys.map((name) => {
    const value = row[name];
    if (value === undefined || (typeof value === 'object' && value !== null)) {
      throw new Error(`A row has no scalar value for the primary key ${name}.`);
    }
    return value;
  });
  // For scalars, this is the canonical text.
  return JSON.stringify(values);
}

const PIECE_ROWS = 125;

/** Rows with commas between them, but none between the pieces. The engine takes fresh pages for each long text. */
export function* joinedInPieces(rows: readonly string[]): Iterable<string> {
  for (let at = 0; at < rows.length; at += PIECE_ROWS) yield rows.slice(at, at + PIECE_ROWS).join();
}

/** Hashes a canonical JSON text whose array of rows is too large to hold. */
export class RowsDigest {
  readonly #hash: Hash = createHash('sha256');
  readonly #after: string;
  #separator = '';

  private constructor(before: string, after: string) {
    this.#hash.update(`${before}[`);
    this.#after = `]${after}`;
  }

  /** The `canonical_content_digest`. Rows must come in the order of their sort keys. */
  static canonical(): RowsDigest {
    return new RowsDigest('', '');
  }

  /** The `revision_content_sha256`. Rows must come in the order in which they are served. */
  static ofRevision(revisionId: string, rowCount: number, totals: readonly ControlTotal[]): RowsDigest {
    const head = canonicalJson({ control_totals: totals, reporting_revision_id: revisionId }).slice(0, -1);
    return new RowsDigest(`${head},"reporting_rows":`, `,"row_count":${rowCount}}`);
  }

  /** Takes each row's canonical text. */
  add(rows: readonly string[]): this {
    for (const piece of joinedInPieces(rows)) this.addJoined(piece);
    return this;
  }

  /** The same with commas already between them. */
  addJoined(rows: string | Uint8Array): this {
    if (rows.length === 0) return this;
    this.#hash.update(this.#separator).update(rows);
    this.#separator = ',';
    return this;
  }

  finish(): string {
    return this.#hash.update(this.#after).digest('hex');
  }
}

export function adjustmentDigest(adjustment: Adjustment): string {
  const { canonical_adjustment_sha256: _digest, ...content } = adjustment;
  return digestOf(content);
}
