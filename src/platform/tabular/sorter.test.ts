import fc from 'fast-check';
import { expect, it } from 'vitest';
import { LineSorter } from './sorter.ts';

const line = fc.oneof(
  fc.string({ unit: 'grapheme', minLength: 1 }),
  fc.constantFrom('\uff5e', '😀', 'same', 'é'.repeat(3000)),
);

it('sorts by UTF-8 bytes, however often it spills, and can be read twice', async () => {
  const property = fc.asyncProperty(fc.array(fc.array(line)), fc.integer({ min: 1, max: 9000 }), async (input, run) => {
    const sorter = new LineSorter(run);
    for (const lines of input) await sorter.add(lines);
    const expected = input.flat().sort((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
    for (const _pass of [1, 2]) {
      const found: string[] = [];
      for await (const lines of sorter.sorted()) found.push(...lines);
      expect(found).toEqual(expected);
    }
    await sorter.close();
  });
  await fc.assert(property, { seed: 1 });
});

it('merges runs that are longer than one read', async () => {
  const sorter = new LineSorter(600_000);
  const lines = Array.from({ length: 30_000 }, (_, at) => String((at * 7919) % 30_000).padStart(100, 'é'));
  for (let at = 0; at < lines.length; at += 1000) await sorter.add(lines.slice(at, at + 1000));
  const found: string[] = [];
  for await (const batch of sorter.sorted()) found.push(...batch);
  await sorter.close();
  expect(found.join()).toBe(lines.sort().join());
});

it('merges lines that are longer than one read', async () => {
  const sorter = new LineSorter(1);
  const lines = ['c', 'a'.repeat(700_000), 'b', 'd'.repeat(300_000)];
  await sorter.add(lines.slice(0, 2));
  await sorter.add(lines.slice(2));
  const found: string[] = [];
  for await (const batch of sorter.sorted()) found.push(...batch);
  await sorter.close();
  expect(found).toEqual(lines.toSorted());
});
