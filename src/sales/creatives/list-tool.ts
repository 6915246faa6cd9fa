// list_creatives.

import type { Expression, ExpressionBuilder, SelectQueryBuilder, SqlBool } from 'kysely';
import {
  type Account,
  defineTool,
  fillPage,
  type JsonObject,
  type Reader,
  type Tables,
  type Tool,
  z,
} from '../../index.ts';
import { formatKey } from '../catalog/formats.ts';
import type { SalesContext } from '../context.ts';
import { cursorOf, readCursor } from '../cursor.ts';
import { refuse } from '../refuse.ts';
import { id, instant, pagination } from '../shapes.ts';
import { timestamp } from '../time.ts';
import { is30 } from '../versions.ts';
import {
  type CreativeContent,
  type CreativeStatus,
  creativeStatus,
  formatId,
  formatKind,
  statusFor,
} from './creative.ts';
import { approvalOf, type CreativeRow, contentOf, labelOf } from './records.ts';

const MAX_ACCOUNTS = 5000;

const some = <Item extends z.ZodType>(item: Item, what: string): z.ZodOptional<z.ZodArray<Item>> =>
  z.array(item).min(1).max(100).describe(what).optional();
const time = instant.describe('An ISO 8601 time.').optional();

const filters = z.looseObject({
  accounts: some(z.record(z.string(), z.unknown()), 'Of any of these accounts.'),
  statuses: some(creativeStatus, 'With any of these. All but archived, unless given.'),
  creative_ids: some(id, 'With any of these ids.'),
  name_contains: z.string().max(500).describe('Part of the name, in any case.').optional(),
  tags: some(z.string(), 'With all of these.'),
  tags_any: some(z.string(), 'With any of these.'),
  format_kinds: some(formatKind, 'Of any of these kinds.'),
  format_ids: some(formatId, 'Of any of these formats.'),
  asset_types: some(z.string(), 'With an asset of any of these types.'),
  media_buy_ids: some(id, 'Assigned to any of these buys.'),
  assigned_to_packages: some(id, 'Assigned to any of these packages.'),
  unassigned: z.boolean().describe('On no package, or if false on some.').optional(),
  created_after: time,
  created_before: time,
  updated_after: time,
  updated_before: time,
});
type Filters = z.infer<typeof filters>;

/** Ignoring one of these would give a wrong list. */
const FILTERS_NOT_OFFERED = ['concept_ids', 'has_served', 'has_variables', 'indicator_types'];

const sortField = z.enum(['created_date', 'updated_date', 'name', 'status', 'assignment_count']);

const listRequest = z.object({
  filters: filters.describe('All of them must hold.').default({}),
  sort: z
    .object({
      field: sortField.default('created_date').describe('What to sort by.'),
      direction: z.enum(['asc', 'desc']).default('desc').describe('Which way.'),
    })
    .prefault({})
    .describe('Newest first, unless given.'),
  pagination,
  include_assignments: z.boolean().default(true).describe('Shows the packages that each is on.'),
  assignment_limit: z.int().min(1).max(200).default(50).describe('How many packages to show for each.'),
  include_snapshot: z.boolean().describe('Delivery is not kept by creative, and the reply says so.').optional(),
  fields: some(z.string(), 'Leaves out assets, tags and assignments unless they are listed.'),
});
export type ListCreativesRequest = z.input<typeof listRequest>;
type Request = z.output<typeof listRequest>;

export type ListedCreative = Partial<CreativeContent> & {
  creative_id: string;
  account?: Pick<Account, 'account_id' | 'name' | 'status'>;
  name: string;
  status: CreativeStatus;
  created_date: string;
  updated_date: string;
  tags?: string[];
  assignments?: { assignment_count: number; assignments_truncated: boolean; assigned_packages: JsonObject[] };
  snapshot_unavailable_reason?: 'SNAPSHOT_UNSUPPORTED';
};
export type ListCreativesReply = {
  creatives: ListedCreative[];
  query_summary: { total_matching: number; returned: number; sort_applied: Request['sort'] };
  pagination: { has_more: boolean; cursor?: string; total_count: number };
  sandbox?: boolean;
};

type Builder = ExpressionBuilder<Tables, 'sales_creatives'>;

function assignmentsOf(
  eb: Builder,
): SelectQueryBuilder<Tables & { a: Tables['sales_assignments'] }, 'sales_creatives' | 'a', object> {
  return eb
    .selectFrom('sales_assignments as a')
    .whereRef('a.account_id', '=', 'sales_creatives.account_id')
    .whereRef('a.creative_id', '=', 'sales_creatives.creative_id')
    .where('a.live', '=', 1);
}

function matching(eb: Builder, accountIds: string[], given: Filters, version: string): Expression<SqlBool> {
  const assigned = assignmentsOf(eb).select('a.package_id');
  const labelled = (labels: string[]): Expression<SqlBool> =>
    eb.exists(
      eb
        .selectFrom('sales_creative_labels as l')
        .select('l.id')
        .whereRef('l.id', '=', 'sales_creatives.id')
        .where('l.label', 'in', labels),
    );
  const statuses = creativeStatus.options.filter(
    (status) => given.statuses?.includes(statusFor(status, version)) ?? status !== 'archived',
  );
  const conditions = [
    accountIds.length > 0 ? eb('account_id', 'in', accountIds) : eb.or([]),
    statuses.length > 0 ? eb('status', 'in', statuses) : eb.or([]),
    given.creative_ids && eb('creative_id', 'in', given.creative_ids),
    // Not `like`, which would take % and _ for wildcards.
    given.name_contains &&
      eb(
        'folded_name',
        '!=',
        eb.fn<string>('replace', ['folded_name', eb.val(given.name_contains.toLowerCase()), eb.val('')]),
      ),
    ...(given.tags ?? []).map((tag) => labelled([labelOf('tag', tag)])),
    given.tags_any && labelled(given.tags_any.map((tag) => labelOf('tag', tag))),
    given.format_kinds && labelled(given.format_kinds.map((kind) => labelOf('kind', kind))),
    given.format_ids && labelled(given.format_ids.map((format) => labelOf('format', formatKey(format)))),
    given.asset_types && labelled(given.asset_types.map((type) => labelOf('asset', type))),
    given.media_buy_ids && eb.exists(assigned.where('a.media_buy_id', 'in', given.media_buy_ids)),
    given.assigned_to_packages && eb.exists(assigned.where('a.package_id', 'in', given.assigned_to_packages)),
    given.unassigned !== undefined && (given.unassigned ? eb.not(eb.exists(assigned)) : eb.exists(assigned)),
    given.created_after && eb('created_at', '>', Date.parse(given.created_after)),
    given.created_before && eb('created_at', '<', Date.parse(given.created_before)),
    given.updated_after && eb('updated_at', '>', Date.parse(given.updated_after)),
    given.updated_before && eb('updated_at', '<', Date.parse(given.updated_before)),
  ];
  return eb.and(conditions.filter((condition) => typeof condition === 'object'));
}

function sortKey(eb: Builder, field: z.infer<typeof sortField>): Expression<string | number> {
  if (field === 'assignment_count')
    return assignmentsOf(eb)
      .select(({ fn }) => fn.countAll<number>().as('count'))
      .$asScalar();
  return eb.ref(
    ({ created_date: 'created_at', updated_date: 'updated_at', name: 'folded_name', status: 'status' } as const)[field],
  );
}

function positionIn(cursor: string, { field, direction }: Request['sort']): [key: string | number, id: string] {
  const text = z.string().regex(/^[^\0]*$/);
  const position = z.tuple([z.literal(field + direction), ['name', 'status'].includes(field) ? text : z.int(), text]);
  const [, key, last] = readCursor(cursor, position);
  return [key, last];
}

async function packagesOf(db: Reader, creative: CreativeRow, limit: number): Promise<ListedCreative['assignments']> {
  const rows = await db
    .selectFrom('sales_assignments')
    .select(['media_buy_id', 'package_id', 'problem', 'assigned_at'])
    .where(({ and }) => and({ account_id: creative.account_id, creative_id: creative.creative_id, live: 1 }))
    .orderBy('assigned_at')
    .orderBy('package_id')
    .execute();
  const assigned_packages = rows.slice(0, limit).map(({ problem, assigned_at, ...ids }) => ({
    ...ids,
    assigned_date: timestamp(assigned_at),
    ...approvalOf({ ...creative, problem }),
  }));
  return { assignment_count: rows.length, assignments_truncated: rows.length > limit, assigned_packages };
}

export function listTool({ db, agentUrl: agent_url, isSandbox }: SalesContext): Tool {
  /** A caller of 3.0 knows only `format_id`, and not all the assets that go with a `format_kind`. */
  function formatAndAssets(row: CreativeRow, version: string): Partial<CreativeContent> {
    const { format_kind, format_option_ref, format_id, assets } = contentOf(row);
    if (!is30(version) || !format_kind) return { format_kind, format_option_ref, format_id, assets };
    return {
      format_id: { agent_url, id: (format_option_ref?.format_option_id ?? format_kind).replace(/[^\w-]/g, '_') },
    };
  }

  async function shown(row: CreativeRow, request: Request, version: string): Promise<ListedCreative> {
    const wants = (field: string): boolean => request.fields?.includes(field) ?? true;
    const { assets, ...format } = formatAndAssets(row, version);
    const withPackages = request.include_assignments && wants('assignments');
    return {
      creative_id: row.creative_id,
      name: row.name,
      ...format,
      status: statusFor(row.status, version),
      created_date: timestamp(row.created_at),
      updated_date: timestamp(row.updated_at),
      assets: wants('assets') ? assets : undefined,
      tags: wants('tags') ? JSON.parse(row.tags) : undefined,
      assignments: withPackages ? await packagesOf(db, row, request.assignment_limit) : undefined,
      snapshot_unavailable_reason: request.include_snapshot ? 'SNAPSHOT_UNSUPPORTED' : undefined,
    };
  }

  async function list(request: Request, accounts: readonly Account[], version: string): Promise<ListCreativesReply> {
    const { sort, pagination: page } = request;
    const after = page.cursor === undefined ? undefined : positionIn(page.cursor, sort);
    const beyond = sort.direction === 'asc' ? '>' : '<';
    const accountIds = accounts.map(({ account_id }) => account_id);
    const theirs = db.selectFrom('sales_creatives').where((eb) => matching(eb, accountIds, request.filters, version));
    const counted = await theirs.select(({ fn }) => fn.countAll().as('count')).executeTakeFirstOrThrow();
    const rows = await theirs
      .selectAll()
      .select((eb) => eb.parens(sortKey(eb, sort.field)).as('sort_key'))
      .where((eb) => (after ? eb(eb.refTuple(sortKey(eb, sort.field), 'id'), beyond, eb.tuple(...after)) : eb.and([])))
      .orderBy('sort_key', sort.direction)
      .orderBy('id', sort.direction)
      .limit(page.max_results + 1)
      .execute();

    const creatives = await fillPage(rows.slice(0, page.max_results), async (row) => {
      const { account_id, name, status } = accounts.find((one) => one.account_id === row.account_id) as Account;
      return { ...(await shown(row, request, version)), account: { account_id, name, status } };
    });
    const last = rows.length > creatives.length ? rows[creatives.length - 1] : undefined;
    const cursor = last && cursorOf([sort.field + sort.direction, last.sort_key, last.id]);
    const total = Number(counted.count);
    return {
      creatives,
      query_summary: { total_matching: total, returned: creatives.length, sort_applied: sort },
      pagination: { has_more: !!last, cursor, total_count: total },
    };
  }

  return defineTool({
    name: 'list_creatives',
    description: "List your creatives, with each one's review status and packages.",
    kind: 'read',
    account: 'optional',
    input: listRequest,
    async handler(request, { account, accounts, version }): Promise<ListCreativesReply> {
      const unknown = FILTERS_NOT_OFFERED.find((name) => request.filters[name] !== undefined);
      if (unknown) refuse('UNSUPPORTED_FEATURE', ['filters', unknown], 'This filter is not offered here.');
      const named = request.filters.accounts && (await Promise.all(request.filters.accounts.map(accounts.require)));
      const within = named ?? (account ? [account] : await accounts.list());
      if (within.length > MAX_ACCOUNTS)
        refuse('INVALID_REQUEST', ['account'], `Name one: you have over ${MAX_ACCOUNTS}.`);
      const chosen = within.filter(({ account_id }) => account_id === (account?.account_id ?? account_id));
      return { ...(await list(request, chosen, version)), ...(isSandbox(account) && { sandbox: true }) };
    },
  });
}
