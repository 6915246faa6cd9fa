import type { PlanLink, Transaction } from '../index.ts';

/** Buys are their account's, and go on. Who lists them and who is told of their impairments follows the link. */
export const planLink: PlanLink = async (db, { from, into }) => {
  const booked = await db
    .selectFrom('sales_buys')
    .select('media_buy_id')
    .where('principal_id', '=', from)
    .limit(1)
    .execute();
  const told = await db
    .selectFrom('sales_pushes')
    .select('media_buy_id')
    .where('principal_id', '=', from)
    .limit(1)
    .execute();
  if (booked.length + told.length === 0) return [];

  async function apply(tx: Transaction): Promise<void> {
    await tx.updateTable('sales_buys').set({ principal_id: into }).where('principal_id', '=', from).execute();
    const ofBoth = tx
      .selectFrom('sales_pushes')
      .select(['account_id', 'media_buy_id'])
      .where('principal_id', '=', into)
      .$asTuple('account_id', 'media_buy_id');
    await tx
      .updateTable('sales_pushes')
      .set({ principal_id: into })
      .where('principal_id', '=', from)
      .where((eb) => eb(eb.refTuple('account_id', 'media_buy_id'), 'not in', ofBoth))
      .execute();
    await tx.deleteFrom('sales_pushes').where('principal_id', '=', from).execute();
  }
  return [
    { outcome: 'moves', name: 'Its buys', note: 'They go on running.', path: `/buys?principal_id=${from}`, apply },
  ];
};
