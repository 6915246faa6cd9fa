import { expect, test } from 'vitest';
import { migratedStore } from '../../../test/support/store.ts';
import { inSlices, walk } from './slices.ts';

test('slices hold every key once, and waiting work runs before each next one', async () => {
  const store = await migratedStore();
  const ids = Array.from({ length: 750 }, (_, n) => `${1000 + n}`);
  const rows = ids.map((id) => ({ id, kind: 'operator' as const, name: '', created_at: 0 }));
  await store.transaction((tx) => tx.insertInto('principals').values(rows).execute());

  for (const slices of [
    inSlices(ids),
    walk(store.reader.selectFrom('principals'), { columns: ['id'], direction: 'asc' }),
  ]) {
    const [seen, turnsBefore] = [[] as string[], [] as number[]];
    let turns = 0;
    for await (const slice of slices) {
      seen.push(...slice);
      turnsBefore.push(turns);
      setImmediate(() => turns++);
    }
    expect([seen, turnsBefore]).toEqual([ids, [0, 1, 2]]);
  }
});
