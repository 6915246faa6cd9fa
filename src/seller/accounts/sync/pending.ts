import type { Reader } from '../../../platform/store/store.ts';
import { AdcpError } from '../../../protocol/errors.ts';
import type { Context } from '../context.ts';
import type { AccountPlan } from './account-plan.ts';

/** Counts a plan's new account against its principal's room in the approval queue, or returns why there is none. */
type PendingAllowance = (plan: AccountPlan) => AdcpError | undefined;

export async function pendingAllowance(
  { config }: Context,
  db: Reader,
  principalId: string,
): Promise<PendingAllowance> {
  const limit = config.accounts.max_pending_per_principal;
  let { pending } = await db
    .selectFrom('accounts')
    .select((row) => row.fn.countAll<number>().as('pending'))
    .where('provisioned_by', '=', principalId)
    .where('status', '=', 'pending_approval')
    .executeTakeFirstOrThrow();

  return ({ current, account }) => {
    if (current || account.status !== 'pending_approval' || pending++ < limit) return undefined;
    return new AdcpError('INVALID_STATE', `The limit is ${limit} accounts awaiting approval for each principal.`, {
      suggestion: 'Ask again once the seller has decided on some, or withdraw some with delete_missing.',
    });
  };
}
