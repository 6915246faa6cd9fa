import { expect, test } from 'vitest';
import { SECOND } from '../../src/platform/clock.ts';
import { timestamp } from '../../src/protocol/json.ts';
import { BOOKED, manyAccounts, slowTool, startDesk } from './support.ts';

const NAMES = ['create_media_buy', 'activate_signal', 'build_creative', 'acquire_rights'];

/** Tasks a to d, made a second apart, of which a and then b have since ended. */
async function fourTasks() {
  const { seller, buyer, submit } = await startDesk({}, { tools: NAMES.map((name) => slowTool({ name })) });
  const start = seller.clock();
  const changes = [
    { context: { notes: ['50% off "Élan"'] } },
    { push_notification_config: undefined, signal_id: 'sig_77' },
    { brief: 'sig_77' },
    {},
  ];
  const tasks = [];
  for (const [index, name] of NAMES.entries()) {
    tasks.push(await submit(changes[index], buyer, name));
    seller.clock.advance(SECOND);
  }
  await tasks[0]?.staff('complete', { result: BOOKED });
  seller.clock.advance(SECOND);
  await tasks[1]?.cancel();

  const ids = tasks.map(({ task_id }) => task_id);
  const letters = (rows: any[]) => rows.map(({ task_id }) => 'abcd'[ids.indexOf(task_id)]).join('');
  return { buyer, submit, ids, letters, at: (seconds: number) => timestamp(start + seconds * SECOND) };
}

test('every filter narrows the list and its counts', async () => {
  const { buyer, ids, letters, at } = await fourTasks();
  const cases: [object, string][] = [
    [{}, 'dcba'],
    [{ protocol: 'signals' }, 'b'],
    [{ protocols: ['brand', 'media-buy'] }, 'da'],
    [{ status: 'submitted' }, 'dc'],
    [{ statuses: ['completed', 'canceled'] }, 'ba'],
    [{ status: 'submitted', statuses: ['completed'] }, ''],
    [{ task_type: 'build_creative' }, 'c'],
    [{ task_types: ['build_creative', 'activate_signal'] }, 'cb'],
    [{ created_after: at(1) }, 'dc'],
    [{ created_before: at(1) }, 'a'],
    [{ updated_after: at(3) }, 'ba'],
    [{ updated_before: at(3) }, 'c'],
    [{ task_ids: [ids[0], ids[2], 'task_invented'] }, 'ca'],
    [{ has_webhook: false }, 'b'],
    [{ has_webhook: true, status: 'completed' }, 'a'],
    [{ context_contains: '% off "É' }, 'a'],
    [{ context_contains: '5%f' }, ''],
    [{ context_contains: 'sig_7' }, 'b'],
    [{ context_contains: BOOKED.media_buy_id }, 'a'],
  ];
  for (const [filters, expected] of cases) {
    const { tasks, query_summary } = await buyer.call('list_tasks', { filters });
    expect([filters, letters(tasks), query_summary.total_matching]).toEqual([filters, expected, expected.length]);
  }
  const { tasks, query_summary } = await buyer.call('list_tasks', { include_history: true });
  expect(query_summary.status_breakdown).toEqual({ submitted: 2, completed: 1, canceled: 1 });
  expect(tasks.map(({ domain, history }: any) => [domain, history.length])).toEqual([
    ['media-buy', 2],
    ['creative', 2],
    ['signals', 3],
    ['media-buy', 3],
  ]);
});

test('every sort pages through each task once, in both directions', async () => {
  const { buyer, letters } = await fourTasks();
  const orders = { created_at: 'abcd', updated_at: 'cdab', status: 'bacd', task_type: 'dbca', protocol: 'dcab' };
  for (const [field, ascending] of Object.entries(orders)) {
    for (const direction of ['asc', 'desc']) {
      let [seen, cursor] = ['', undefined];
      do {
        const page = await buyer.call('list_tasks', {
          sort: { field, direction },
          pagination: { max_results: 1, cursor },
        });
        seen += letters(page.tasks);
        cursor = page.pagination.cursor;
        expect(page.pagination.has_more).toBe(seen.length < 4);
      } while (cursor);
      expect([field, seen]).toEqual([field, direction === 'asc' ? ascending : [...ascending].reverse().join('')]);
    }
  }
});

test('a new task does not shift the next page, and a cursor fits only its own sort', async () => {
  const { buyer, submit, letters } = await fourTasks();
  const { cursor } = (await buyer.call('list_tasks', { pagination: { max_results: 2 } })).pagination;
  await submit();
  expect(letters((await buyer.call('list_tasks', { pagination: { cursor } })).tasks)).toBe('ba');
  const forged = Buffer.from('["created_at","desc",["x","y"]]').toString('base64url');
  for (const input of [
    { pagination: { cursor }, sort: { field: 'status' } },
    { pagination: { cursor: 'nonsense' } },
    { pagination: { cursor: forged } },
  ]) {
    expect((await buyer.call('list_tasks', input)).adcp_error.field).toBe('pagination.cursor');
  }
});

/** One real task, and copies of it named `t0`, `t1` and so on, from the oldest. */
async function manyTasks(count: number, change = (_age: number) => ({})) {
  const { seller, buyer, submit } = await startDesk();
  await submit();
  await seller.frontdesk.transaction(async (tx) => {
    const row = await tx.selectFrom('tasks').selectAll().executeTakeFirstOrThrow();
    for (let first = 0; first < count; first += 500) {
      const ages = Array.from({ length: 500 }, (_, index) => first + index);
      const copies = ages.map((age) => ({
        ...row,
        handle: `h${age}`,
        task_id: `t${age}`,
        created_at: age,
        ...change(age),
      }));
      await tx.insertInto('tasks').values(copies).execute();
    }
  });
  return buyer;
}

test('past 10,000 matches the counts are left out, and pages go on', async () => {
  const buyer = await manyTasks(10_000);
  const list = (cursor?: string) =>
    buyer.call('list_tasks', { sort: { direction: 'asc' }, pagination: { max_results: 2, cursor } });
  const { query_summary, pagination } = await list();
  expect(query_summary).not.toHaveProperty('total_matching');
  expect((await list(pagination.cursor)).tasks).toMatchObject([{ task_id: 't2' }, { task_id: 't3' }]);
  const older = await buyer.call('list_tasks', { filters: { created_before: timestamp(10_000) } });
  expect(older.query_summary.total_matching).toBe(10_000);
});

test('a text gives the same counts and pages whether it is short or long, rare or common', async () => {
  const made = (age: number) => ({
    search: `${age < 10_100 ? 'a-common-text' : ''}\n${age % 20 ? '' : 'one-in-twenty'}\nnumber-${age}\n`,
    status: age % 3 ? 'submitted' : 'completed',
    updated_at: (age * 7919) % 10_500,
  });
  const buyer = await manyTasks(10_500, made);
  const all = Array.from({ length: 10_500 }, (_, age) => ({ ...made(age), task_id: `t${age}`, created_at: age }));

  for (const [text, field, direction, status] of [
    ['a-common-text', 'created_at', 'desc'],
    ['-c', 'updated_at', 'asc'],
    ['one-in-twenty', 'updated_at', 'desc'],
    ['tw', 'created_at', 'asc'],
    ['tw', 'updated_at', 'desc', 'completed'],
    ['number-77', 'created_at', 'desc', 'submitted'],
    ['NUMBER-77', 'created_at', 'desc'],
  ] as const) {
    const matches = all
      .filter((task) => task.search.includes(text) && (!status || task.status === status))
      .sort((one, other) => (one[field] - other[field]) * (direction === 'asc' ? 1 : -1));
    const input = { filters: { context_contains: text, status }, sort: { field, direction } };
    const first = await buyer.call('list_tasks', input);
    const second = await buyer.call('list_tasks', { ...input, pagination: { cursor: first.pagination.cursor } });

    const idsOf = (tasks: any[]) => tasks.map(({ task_id }) => task_id);
    expect(idsOf([...first.tasks, ...second.tasks]), text).toEqual(idsOf(matches.slice(0, 100)));
    const completed = matches.filter((task) => task.status === 'completed').length;
    const { total_matching, status_breakdown } = second.query_summary;
    expect([total_matching, status_breakdown?.completed ?? 0], text).toEqual(
      matches.length > 10_000 ? [undefined, 0] : [matches.length, completed],
    );
  }
});

test('tasks are listed across more accounts than a statement takes parameters', async () => {
  const { buyer, submit } = await startDesk({}, { accounts: { lookup: manyAccounts() } });
  const { task_id } = await submit({ account: { account_id: 'a69999' } });
  expect((await buyer.call('list_tasks')).tasks).toMatchObject([{ task_id }]);
});
