import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { inParts } from './batches.ts';
import { canonicalCell } from './cells.ts';
import type { Column, Row } from './columns.ts';
import { decodeTable, encodeTable, TABLE_FORMATS } from './formats.ts';

const columns: Column[] = [
  { name: 'label', type: 'string', nullable: true },
  { name: 'count', type: 'integer' },
  { name: 'spend', type: 'decimal', scale: 6 },
  { name: 'day', type: 'date' },
  { name: 'seen', type: 'timestamp', nullable: true },
];

const moment = fc.date({ min: new Date('1960-01-01'), max: new Date('2200-01-01'), noInvalidDate: true });
const row = fc
  .record({
    label: fc.oneof(
      fc.string({ unit: 'grapheme' }),
      fc.stringMatching(/^['=1 \t-]{1,3}$/),
      fc.constantFrom('a,"b"\r\nc', ' x ', '\ufeffx', '=1+1', null),
    ),
    count: fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n),
    spend: fc.stringMatching(/^-?\d{1,12}\.\d{6}$/),
    day: moment.map((date) => date.toISOString().slice(0, 10)),
    seen: fc.option(moment),
  })
  .map((values: any): Row => Object.fromEntries(columns.map((c) => [c.name, canonicalCell(c, values[c.name])])));

async function all(batches: AsyncIterable<Row[]>) {
  const rows: Row[] = [];
  for await (const batch of batches) rows.push(...batch);
  return rows;
}

describe.each(TABLE_FORMATS)('%s', (format) => {
  it('gives back every cell exactly', async () => {
    const property = fc.asyncProperty(fc.array(row), async (rows) => {
      expect(await all(decodeTable(format, await encodeTable(format, columns, [rows])))).toEqual(rows);
    });
    await fc.assert(property, { seed: 1, numRuns: 60, examples: [[[]]] });
  });

  it('gives back texts that never repeat', async () => {
    const rows = Array.from({ length: 300 }, (_, at) => ({ count: '1', label: at === 7 ? null : `\ufeffé😀${at}` }));
    expect(await all(decodeTable(format, await encodeTable(format, columns.slice(0, 2), [rows])))).toEqual(rows);
  });

  it('keeps the order of rows across batches and row groups', async () => {
    const batches = Array.from({ length: 7 }, (_, batch) =>
      Array.from({ length: 1000 }, (_, at) => ({ count: String(batch * 1000 + at), label: 'é😀' })),
    );
    const file = await encodeTable(format, columns.slice(0, 2), batches);
    expect(await all(decodeTable(format, file))).toEqual(batches.flat());
  });
});

it('keeps text from running in a spreadsheet, and leaves plain numerals alone', async () => {
  const labels = [
    '=1+1',
    '+1',
    '-1',
    '-1.50',
    '-1+1',
    '-1\n=1',
    "'-1",
    '@SUM(A1)',
    '\t=1',
    '=A1,"x"',
    "'=1",
    "'tis",
    'a=1',
  ];
  const file = await encodeTable('csv', columns.slice(0, 2), [labels.map((label) => ({ label, count: '-1' }))]);
  const fields = [
    "'=1+1",
    '+1',
    '-1',
    '-1.50',
    "'-1+1",
    `"'-1\n=1"`,
    "''-1",
    "'@SUM(A1)",
    "'\t=1",
    `"'=A1,""x"""`,
    "''=1",
    "'tis",
    'a=1',
  ];
  expect(`${file}`).toBe(`label,count\r\n${fields.map((field) => `${field},-1\r\n`).join('')}`);
});

describe('inParts', () => {
  const sizes = async (batches: Row[][]) => {
    const found: number[] = [];
    for await (const part of inParts(batches)) found.push((await all(part)).length);
    return found;
  };
  const batchesOf = (count: number, cell: string) => Array(count).fill(Array(1000).fill({ cell }));

  it('gives one empty part for no rows', async () => expect(await sizes([])).toEqual([0]));
  it('leaves no empty part at the end', async () => expect(await sizes(batchesOf(100, 'x'))).toEqual([50_000, 50_000]));
  it('cuts wide rows sooner', async () => expect(await sizes(batchesOf(20, 'x'.repeat(1000)))).toEqual([17_000, 3000]));
});
