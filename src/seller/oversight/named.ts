// Principals and accounts by a part of their name, whatever the case of ASCII letters.
import { type Expression, type SqlBool, sql } from 'kysely';
import { fromJson } from '../../platform/store/columns.ts';
import { inSlices, walk } from '../../platform/store/slices.ts';
import type { Store } from '../../platform/store/store.ts';
import { candidates, holds, lowerAscii } from '../../platform/store/text-index.ts';

/** A text that more rows hold is soon met by going through them all. */
const MAX_CANDIDATES = 1000;

/** Each of these returns the lowest `count` ids. */
export function principalsNamed(store: Store, text: string, count: number): Promise<string[]> {
  const named = store.reader.selectFrom('principals').select('id').where(holdsInAnyCase('name', text));
  return firstFound(store, { table: 'principals', text, count }, async (ids) =>
    (await named.where('id', 'in', ids).orderBy('id').execute()).map(({ id }) => id),
  );
}

export function accountsNamed(store: Store, text: string, count: number): Promise<string[]> {
  // The profile's JSON only narrows the field: it also holds the names of its members.
  const inJson = JSON.stringify(text).slice(1, -1);
  const likely = store.reader.selectFrom('accounts').select(['id', 'profile']).where(holdsInAnyCase('profile', inJson));
  return firstFound(store, { table: 'accounts', text: inJson, count }, async (ids) =>
    (await likely.where('id', 'in', ids).orderBy('id').execute()).flatMap(({ id, profile }) => {
      const { name, brand, operator } = fromJson(profile);
      return [name, brand?.domain, operator].some((one) => one && lowerAscii(one).includes(lowerAscii(text))) ? id : [];
    }),
  );
}

function holdsInAnyCase(column: string, text: string): Expression<SqlBool> {
  return holds(sql`lower(${sql.ref(column)})`, lowerAscii(text));
}

async function firstFound(
  store: Store,
  { table, text, count }: { table: 'principals' | 'accounts'; text: string; count: number },
  sift: (ids: string[]) => Promise<string[]>,
): Promise<string[]> {
  const field = await candidates(store, { table, text, atMost: MAX_CANDIDATES });
  const everyRow = walk(store.reader.selectFrom(table), { columns: ['id'], direction: 'asc' });
  const found: string[] = [];
  for await (const ids of field ? inSlices(field.sort()) : everyRow) {
    if (found.push(...(await sift(ids))) >= count) break;
  }
  return found.slice(0, count);
}
