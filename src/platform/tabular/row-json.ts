// Rows to JSON and back. A report has millions, all flat and with the same names, which general code makes no use of.
import { canonicalJson, type JsonObject } from '../../protocol/json.ts';
import type { Row } from './columns.ts';

const NEEDS_NO_ESCAPE = /^[ !#-[\]-\ud7ff]*$/;

const isPlain = (cell: string | null): boolean => cell !== null && NEEDS_NO_ESCAPE.test(cell);

/** The `canonicalJson` of a cell. */
export function cellJson(cell: string | null): string {
  return isPlain(cell) ? `"${cell}"` : canonicalJson(cell);
}

/**
 * The `canonicalJson` of each row, or of its members that are in `only`. A name is spelled once, and so is a cell that
 * the next rows repeat.
 */
export function rowsJson(rows: readonly JsonObject[], only?: readonly string[]): string[] {
  const columns = (only ?? Object.keys(rows[0] ?? {})).toSorted().map((name, at) => {
    const label = `${at === 0 ? '{' : ','}${canonicalJson(name)}:`;
    return { name, label, quoting: [label, '"'].join(''), cell: null as string | null, member: `${label}null` };
  });
  const unlike = (row: JsonObject): string =>
    canonicalJson(only ? Object.fromEntries(Object.entries(row).filter(([name]) => only.includes(name))) : row);
  return rows.map((row) => {
    if (columns.length === 0 || (!only && Object.keys(row).length !== columns.length)) return unlike(row);
    let text = '';
    for (const column of columns) {
      const cell = row[column.name];
      if (cell !== column.cell) {
        if (typeof cell !== 'string' && cell !== null) return unlike(row);
        column.cell = cell;
        // From few pieces, as each is visited again in every row that repeats the cell.
        column.member = isPlain(cell) ? `${column.quoting}${cell}"` : column.label + canonicalJson(cell);
      }
      text += column.member;
    }
    return `${text}}`;
  });
}

/** Parses JSON values that have `separator` between them. */
export function parseRows(text: string, separator: ',' | '\n'): Row[] {
  return (
    plainRows(text, separator) ??
    (separator === ',' ? JSON.parse(`[${text}]`) : text.split(separator).map((line) => JSON.parse(line)))
  );
}

const NAME = /(?<=[{,]")[a-z][a-z0-9_]{0,62}(?=":)/g;
const MAX_NAMES = 200;
const CELL = String.raw`(?:"([^"\\\x00-\x1f]*)"|null)`;

/**
 * Reads rows that all have the first one's names, and only null or text without escapes. `JSON.parse` enters every
 * short text in the engine's table of strings, which for a column of counts takes several times as long as this.
 */
function plainRows(text: string, separator: string): Row[] | undefined {
  const names = text.slice(0, text.indexOf('}')).match(NAME);
  if (!names || names.length > MAX_NAMES || new Set(names).size < names.length) return undefined;
  const pattern = new RegExp(`\\{${names.map((name) => `"${name}":${CELL}`).join()}\\}(?:${separator}(?=\\{)|$)`, 'y');
  const rows: Row[] = [];
  let above: Row = Object.fromEntries(names.map((name) => [name, null]));
  let cellsAbove: (string | undefined)[] = [];
  while (pattern.lastIndex < text.length) {
    const cells = pattern.exec(text);
    if (!cells) return undefined;
    // Equal cells share one string, which makes every later comparison of them quick.
    const row = { ...above };
    for (let at = 1; at < cells.length; at++) {
      if (cells[at] !== cellsAbove[at]) row[names[at - 1] as string] = cells[at] ?? null;
    }
    rows.push(row);
    above = row;
    cellsAbove = cells;
  }
  return rows;
}
