// A listing with `context_contains`. It reads only the tasks that may hold the text.
import { sql } from 'kysely';
import { tableOf } from '../../platform/store/lists.ts';
import { inSlices, needsSlices, walk } from '../../platform/store/slices.ts';
import type { Reader, Store } from '../../platform/store/store.ts';
import { candidates, holds } from '../../platform/store/text-index.ts';
import { keyOf, type Listing, listingOf, MAX_COUNTED, type PageWanted, pageOfTasks } from './listing.ts';
import { type TaskQuery, tasksOf } from './records.ts';
import type { TaskRow } from './task.ts';

/** PostgreSQL may cut a candidate's text up again to check it, so it scans for a common text faster. */
const SOONER_THAN_A_SCAN = 1000;
/** By what never changes, so that no task is met twice or missed. */
const NEWEST_FIRST = { columns: ['created_at', 'handle'], direction: 'desc' } as const;

/** `tasks` are those of the principal's that pass every other filter. */
export async function listingWithText(
  store: Store,
  tasks: TaskQuery,
  { principalId, text, ...wanted }: PageWanted & { principalId: string; text: string },
): Promise<Listing> {
  const db = store.reader;
  const matching = tasks.where(holds(sql.ref('search'), text));
  const atMost = needsSlices(store) ? MAX_COUNTED : SOONER_THAN_A_SCAN;
  const likely = await candidates(store, { table: 'tasks', text, ownerId: principalId, atMost });
  if (!needsSlices(store)) return listingOf(db, likely ? among(db, matching, likely) : matching, wanted);

  const own = tasksOf(db, principalId);
  const field = likely ?? (await handlesIfFew(tasks));
  const matches: string[] = [];
  const byStatus: Listing['byStatus'] = {};
  for await (const handles of field ? inSlices(field) : walk(own, NEWEST_FIRST)) {
    const found = await among(db, matching, handles).select(['handle', 'status']).execute();
    for (const { handle, status } of found) {
      matches.push(handle);
      byStatus[status] = (byStatus[status] ?? 0) + 1;
    }
    if (matches.length > MAX_COUNTED) break;
  }

  // With every match known, the page is the best of them. Otherwise it is the first that come in the sort's order.
  const allKnown = matches.length <= MAX_COUNTED;
  const route = { columns: keyOf(wanted.sort), direction: wanted.sort.direction, after: wanted.after };
  let rows: TaskRow[] = [];
  for await (const handles of allKnown ? inSlices(matches) : walk(own, route)) {
    const contenders = [...rows.map(({ handle }) => handle), ...handles];
    rows = await pageOfTasks(among(db, matching, contenders), { ...wanted, total: contenders.length });
    if (!allKnown && rows.length === wanted.limit) break;
  }
  return { total: matches.length, byStatus, rows };
}

async function handlesIfFew(tasks: TaskQuery): Promise<string[] | undefined> {
  const rows = await tasks
    .select('handle')
    .limit(MAX_COUNTED + 1)
    .execute();
  return rows.length > MAX_COUNTED ? undefined : rows.map(({ handle }) => handle);
}

/** SQLite keeps the order of a cross join. Given `handle in (…)`, it would rather go through a filter's whole index. */
function among(db: Reader, tasks: TaskQuery, handles: string[]): TaskQuery {
  return db
    .selectFrom(tableOf(handles).as('wanted'))
    .crossJoin(tasks.selectAll().as('tasks'))
    .whereRef('tasks.handle', '=', 'wanted.key') as unknown as TaskQuery;
}
