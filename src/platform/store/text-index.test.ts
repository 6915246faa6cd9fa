import { randomUUID } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { migratedStore } from '../../../test/support/store.ts';
import { candidates, lowerAscii } from './text-index.ts';

const KINDS = [
  {
    table: 'tasks',
    key: 'handle',
    column: 'search',
    ownerId: 'prin_a',
    rowOf: (handle: string, search: string) => ({
      ...{ handle, search, task_id: handle, principal_id: 'prin_a', context_id: '', task_type: '', protocol: '' },
      ...{ status: '', revision: 1, created_at: 0, updated_at: 0, detail: '', origin: '' },
    }),
  },
  {
    table: 'principals',
    key: 'id',
    column: 'name',
    rowOf: (id: string, name: string) => ({ id, name, kind: '', created_at: 0 }),
  },
  {
    table: 'accounts',
    key: 'id',
    column: 'profile',
    rowOf: (id: string, profile: string) => ({ id, profile, status: '', sandbox: 0, revision: 1, created_at: 0 }),
  },
] as any[];

async function indexed({ table, ownerId, rowOf }: any, texts: string[]) {
  const store = await migratedStore();
  const write = (change: (tx: any) => any) => store.transaction((tx) => change(tx).execute());
  await write((tx) => tx.insertInto(table).values(texts.map((text, n) => rowOf(`${n}`, text))));
  const find = async (text: string, change = {}) =>
    (await candidates(store, { table, ownerId, text, atMost: 100, ...change }))?.sort();
  return { write, find };
}

test.each(KINDS)('every part of a text finds its row among the $table', async (kind) => {
  const unit = fc.constantFrom(...'abAB01 _"\'\\%&|()*:\néÉİ€😀');
  const texts = fc.sample(fc.string({ unit, maxLength: 400, size: 'max' }), { seed: 1, numRuns: 30 });
  const { find } = await indexed(kind, texts);
  const least = kind.table === 'tasks' ? 6 : 3;
  const parts = fc
    .tuple(fc.constantFrom(...texts), fc.nat(), fc.oneof(fc.integer({ min: least, max: 10 }), fc.constant(400)))
    .map(([text, at, length]) => [...text].splice(at % ([...text].length || 1), length))
    .filter(({ length }) => length >= least)
    .map((characters) => characters.join(''));

  const ends = texts.map((text) => [...text].slice(-least).join('')).filter((end) => [...end].length === least);
  for (const part of [...ends, ...fc.sample(parts, { seed: 1, numRuns: 200 })]) {
    const holders = texts.flatMap((text, n) => (lowerAscii(text).includes(lowerAscii(part)) ? `${n}` : []));
    expect(await find(part), part).toEqual(expect.arrayContaining(holders));
  }
});

test.each(KINDS)('the index of $table follows every change, and offers no other row for an id', async (kind) => {
  const [first, second, third] = [randomUUID(), randomUUID(), randomUUID()];
  const { write, find } = await indexed(kind, [first, second]);
  expect([await find(first), await find(third)]).toEqual([['0'], []]);

  await write((tx) => tx.updateTable(kind.table).set(kind.column, third).where(kind.key, '=', '0'));
  await write((tx) => tx.deleteFrom(kind.table).where(kind.key, '=', '1'));
  await write((tx) => tx.insertInto(kind.table).values(kind.rowOf('1', '')));
  expect([await find(first), await find(second), await find(third)]).toEqual([[], [], ['0']]);
});

test("a very long text is offered to every search of its owner's, and to nobody else's", async () => {
  const { find } = await indexed(KINDS[0], ['spring-sale'.padStart(1_000_000), 'spring-sale', 'autumn-sale']);
  expect(await find('spring-sale')).toEqual(['0', '1']);
  expect(await find('spring-sale', { ownerId: 'prin_b' })).toEqual([]);
});

test('the index says when it cannot narrow the field', async () => {
  const { find } = await indexed(KINDS[0], ['spring-sale', 'spring-sale']);
  expect([await find('sprin'), await find('spring-', { atMost: 1 })]).toEqual([undefined, undefined]);
  expect(await find('spring-', { atMost: 2 })).toEqual(['0', '1']);
});
