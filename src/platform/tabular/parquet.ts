import { parquetMetadata, parquetScan, parquetSchema, type SchemaElement } from 'hyparquet';
import { ByteWriter, ParquetWriter } from 'hyparquet-writer';
import { formatUnits, unitsOf } from '../../protocol/reporting/decimal.ts';
import { DAY } from '../clock.ts';
import { BATCH_ROWS, type Column, type ColumnType, DECIMAL_DIGITS, type Row, type Rows } from './columns.ts';

/** A group is encoded in one go, so its size bounds how long other work waits. */
const GROUP_ROWS = 5000;
const SAMPLE = 100;

const TO_PHYSICAL: Record<ColumnType, (cell: string) => unknown> = {
  string: (cell) => cell,
  integer: unitsOf,
  decimal: unitsOf,
  date: (cell) => Date.parse(cell) / DAY,
  timestamp: (cell) => BigInt(Date.parse(cell)) * 1000n,
};

function elementOf({ name, type, scale = 0, nullable }: Column): SchemaElement {
  const types: Record<ColumnType, Partial<SchemaElement>> = {
    string: { type: 'BYTE_ARRAY', converted_type: 'UTF8' },
    integer: { type: 'INT64' },
    decimal: { type: 'INT64', converted_type: 'DECIMAL', precision: DECIMAL_DIGITS, scale },
    date: { type: 'INT32', converted_type: 'DATE' },
    timestamp: { type: 'INT64', converted_type: 'TIMESTAMP_MICROS' },
  };
  return { name, repetition_type: nullable ? 'OPTIONAL' : 'REQUIRED', ...types[type] };
}

/** The writer is quick with texts that repeat. Others it is slow to compare and encode, so it is given their bytes. */
function forWriter(texts: unknown[]): unknown[] {
  const areDistinct = new Set(texts.slice(0, SAMPLE)).size === SAMPLE;
  return areDistinct ? texts.map((text) => (typeof text === 'string' ? Buffer.from(text) : text)) : texts;
}

export async function encode(columns: readonly Column[], rows: Rows): Promise<Buffer> {
  const writer = new ByteWriter();
  const schema = [{ name: 'root', num_children: columns.length }, ...columns.map(elementOf)];
  const file = new ParquetWriter({ writer, schema });
  const pieces: Uint8Array[] = [];
  const newGroup = (): { name: string; type: ColumnType; data: unknown[] }[] =>
    columns.map(({ name, type }) => ({ name, type, data: [] }));
  let group = newGroup();
  let size = 0;

  async function writeGroup(): Promise<void> {
    const columnData = group.map(({ name, type, data }) => ({
      name,
      data: type === 'string' ? forWriter(data) : data,
    }));
    await file.write({ columnData, rowGroupSize: size });
    [group, size] = [newGroup(), 0];
    // Left to grow, the writer's buffer would leave several copies of the file behind.
    pieces.push(writer.getBytes().slice());
    writer.index = 0;
  }

  for await (const batch of rows) {
    for (const { name, type, data } of group) {
      const toPhysical = TO_PHYSICAL[type];
      for (const { [name]: cell } of batch) data.push(typeof cell === 'string' ? toPhysical(cell) : null);
    }
    size += batch.length;
    if (size >= GROUP_ROWS) await writeGroup();
  }
  if (size > 0) await writeGroup();
  await file.finish();
  return Buffer.concat([...pieces, writer.getBytes()]);
}

function toCell({ converted_type: type, scale = 0 }: SchemaElement, value: unknown): string | null {
  if (value === null || value === undefined) return null;
  if (type === 'DECIMAL') return formatUnits(BigInt(value as bigint), scale);
  if (value instanceof Date) return value.toISOString().slice(0, type === 'DATE' ? 10 : undefined);
  return String(value);
}

// The reader's own decoder would drop a byte-order mark that begins a cell.
const utf8 = new TextDecoder('utf-8', { ignoreBOM: true });
const parsers = { stringFromBytes: (bytes?: Uint8Array) => bytes && utf8.decode(bytes) };

export async function* decode(bytes: Uint8Array): AsyncIterable<Row[]> {
  const file = (bytes.length === bytes.buffer.byteLength ? bytes : new Uint8Array(bytes)).buffer as ArrayBuffer;
  const stored = parquetMetadata(file);
  const elements = parquetSchema(stored).children.map(({ element }) => element);
  // The reader would turn decimals into floats, so it is told that they are plain integers.
  const schema = stored.schema.map((element) =>
    element.converted_type === 'DECIMAL' ? { ...element, converted_type: undefined, logical_type: undefined } : element,
  );
  const scan = await parquetScan({ file, metadata: { ...stored, schema }, parsers });
  const blank: Row = Object.fromEntries(elements.map(({ name }) => [name, null]));
  for (const range of scan.ranges) {
    const columns: { element: SchemaElement; values: ArrayLike<unknown>; above: unknown }[] = [];
    for (const element of elements) {
      columns.push({ element, values: await scan.readColumn({ column: element.name, ...range }), above: undefined });
    }
    const count = range.rowEnd - range.rowStart;
    for (let start = 0; start < count; start += BATCH_ROWS) {
      const rows: Row[] = [];
      for (let at = start; at < Math.min(count, start + BATCH_ROWS); at++) {
        // Sorted rows mostly repeat the keys above them.
        const row = { ...(rows.at(-1) ?? blank) };
        for (const column of columns) {
          const value = column.values[at];
          if (at === start || value !== column.above) row[column.element.name] = toCell(column.element, value);
          column.above = value;
        }
        rows.push(row);
      }
      yield rows;
    }
  }
}
