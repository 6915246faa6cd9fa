// The account that a call was made on. What is relayed about the call then goes only while the buyer has its grant.
import { accountRef } from '../../protocol/accounts.ts';
import type { JsonObject } from '../../protocol/json.ts';
import { unavailable } from '../agent.ts';
import type { Context } from '../context.ts';

/** An account that the upstream does not list has no grant to lose, so its receiver is left without one. */
export async function notingAccount(
  { store, accounts, log }: Context,
  { receiverId, principalId, request }: { receiverId: string; principalId: string; request: JsonObject },
  call: () => Promise<JsonObject>,
): Promise<JsonObject> {
  const ref = accountRef.safeParse(request.account).data;
  if (!ref || !request.push_notification_config) return call();

  const noted = async (): Promise<boolean> => {
    const account_id = (await accounts.forTasks.find(principalId, ref))?.account_id;
    if (!account_id) return false;
    await store.transaction((tx) =>
      tx.updateTable('upstream_receivers').set({ account_id }).where('id', '=', receiverId).execute(),
    );
    return true;
  };
  const warn = (err: unknown): void => log.warn({ err, principal_id: principalId }, "cannot note a call's account");

  // First, because a webhook may come before the answer, or with none.
  const isKnown = await noted().catch((err) => {
    warn(err);
    throw unavailable();
  });
  if (isKnown) return call();
  const reply = await call();
  // The call itself may have opened the account.
  accounts.directory.expire(principalId);
  // The upstream has acted, so its answer must get through.
  await noted().catch(warn);
  return reply;
}
