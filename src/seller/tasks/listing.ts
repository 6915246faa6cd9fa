// A buyer's tasks, a page at a time. Each order has an index, and a page starts where the last one ended.
import { sql } from 'kysely';
import { z } from 'zod';
import type { Position } from '../../platform/store/slices.ts';
import type { Reader } from '../../platform/store/store.ts';
import { AdcpError } from '../../protocol/errors.ts';
import type { TaskFilters, TaskSort } from '../../protocol/tasks.ts';
import { TASK_COLUMNS, type TaskQuery } from './records.ts';
import type { TaskRow } from './task.ts';

/** Counting stops here, so that it costs no more however many tasks there are. */
export const MAX_COUNTED = 10_000;
const FEW = 1000;

/** `context_contains` is not among these: see text-listing.ts. */
export function filtered(tasks: TaskQuery, filters: TaskFilters): TaskQuery {
  let query = tasks;
  const among = (column: 'protocol' | 'status' | 'task_type' | 'task_id', wanted?: string | string[]): void => {
    if (wanted !== undefined) query = query.where(column, 'in', [wanted].flat());
  };
  const dated = (column: 'created_at' | 'updated_at', side: '<' | '>', moment?: string): void => {
    if (moment !== undefined) query = query.where(column, side, Date.parse(moment));
  };

  among('protocol', filters.protocol);
  among('protocol', filters.protocols);
  among('status', filters.status);
  among('status', filters.statuses);
  among('task_type', filters.task_type);
  among('task_type', filters.task_types);
  among('task_id', filters.task_ids);
  dated('created_at', '>', filters.created_after);
  dated('created_at', '<', filters.created_before);
  dated('updated_at', '>', filters.updated_after);
  dated('updated_at', '<', filters.updated_before);
  if (filters.has_webhook !== undefined) query = query.where('push', filters.has_webhook ? 'is not' : 'is', null);
  return query;
}

export function keyOf({ field }: TaskSort): (TaskSort['field'] | 'handle')[] {
  return field.endsWith('_at') ? [field, 'handle'] : [field, 'created_at', 'handle'];
}

export interface PageWanted {
  readonly sort: TaskSort;
  readonly limit: number;
  readonly after: Position | undefined;
}

export interface Listing {
  /** If it is above `MAX_COUNTED`, some were left out. */
  readonly total: number;
  readonly byStatus: Record<string, number>;
  readonly rows: TaskRow[];
}

export async function listingOf(db: Reader, tasks: TaskQuery, wanted: PageWanted): Promise<Listing> {
  const counts = await tally(db, tasks);
  return { ...counts, rows: counts.total === 0 ? [] : await pageOfTasks(tasks, { ...wanted, total: counts.total }) };
}

/** `total` is how many tasks the query matches, at most. */
export function pageOfTasks(
  tasks: TaskQuery,
  { sort, limit, after, total }: PageWanted & { total: number },
): Promise<TaskRow[]> {
  // SQLite would walk the sort's index past every other task to find a rare few. Hidden behind an expression, that
  // index is of no use, so the filter's is taken.
  const key = keyOf(sort)
    .map(sql.ref)
    .map((column) => (total <= FEW ? sql`coalesce(${column}, ${column})` : column));
  const page = key.reduce((query, column) => query.orderBy(column, sort.direction), tasks.select(TASK_COLUMNS));
  const side = sort.direction === 'asc' ? '>' : '<';
  return (after ? page.where(sql`(${sql.join(key)})`, side, sql`(${sql.join(after)})`) : page).limit(limit).execute();
}

export async function tally(db: Reader, tasks: TaskQuery): Promise<Omit<Listing, 'rows'>> {
  const counted = tasks.select('status').limit(MAX_COUNTED + 1);
  const counts = await db
    .selectFrom(counted.as('counted'))
    .select(({ fn }) => ['status', fn.countAll<number>().as('count')])
    .groupBy('status')
    .execute();
  return {
    total: counts.reduce((sum, { count }) => sum + count, 0),
    byStatus: Object.fromEntries(counts.map(({ status, count }) => [status, count])),
  };
}

export function cursorAfter(row: TaskRow, sort: TaskSort): string {
  const position = keyOf(sort).map((column) => row[column]);
  return Buffer.from(JSON.stringify([sort.field, sort.direction, position])).toString('base64url');
}

export function positionIn(cursor: string, sort: TaskSort): Position {
  const [first, ...others] = keyOf(sort).map((column) =>
    column.endsWith('_at') ? z.int() : z.string().regex(/^[^\0]+$/),
  );
  const shape = z.tuple([z.literal(sort.field), z.literal(sort.direction), z.tuple([first as z.ZodType, ...others])]);
  try {
    return shape.parse(JSON.parse(Buffer.from(cursor, 'base64url').toString()))[2] as Position;
  } catch {
    const message = 'The cursor is not from a listing with this sort.';
    throw new AdcpError('INVALID_REQUEST', message, { field: 'pagination.cursor' });
  }
}
