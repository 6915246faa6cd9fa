import type { Reader } from '../../platform/store/store.ts';
import type { ErrorBody } from '../../protocol/errors.ts';
import type { JsonObject } from '../../protocol/json.ts';
import {
  getPrincipalRequest,
  type PrincipalState,
  type SyncAction,
  syncAgentNotificationConfigsRequest,
  syncPrincipalRequest,
} from '../../protocol/principal.ts';
import { defineTool, type Tool } from '../tool/tool.ts';
import type { Standing } from './standing.ts';
import type { Sync } from './sync.ts';

interface PrincipalServices {
  readonly sync: Sync;
  read(principalId: string): Promise<Standing>;
  configurationOf(standing: Standing, db?: Reader): Promise<PrincipalState>;
}

const WOULD: Record<SyncAction, string> = {
  updated: 'would_update',
  unchanged: 'would_be_unchanged',
  cleared: 'would_clear',
};

const failedResult = (errors: ErrorBody[]): JsonObject => ({ result: { kind: 'failed', errors } });

export function principalTools({ sync, read, configurationOf }: PrincipalServices): Tool[] {
  async function recordOf(standing: Standing, db?: Reader): Promise<JsonObject> {
    const { id, kind, configuration_version } = standing.principal ?? {};
    return {
      principal_id: id,
      principal_kind: kind,
      ...(configuration_version && { configuration_version, configuration: await configurationOf(standing, db) }),
    };
  }

  const getPrincipal = defineTool({
    name: 'get_principal',
    description:
      'Read who this agent takes you for, and your standing configuration: webhook subscribers, reporting ' +
      'destinations with their setup state, and declarations. Changes nothing.',
    kind: 'read',
    input: getPrincipalRequest,
    failure: failedResult,
    async handler(_input, { caller }) {
      const standing = await read(caller.principalId);
      if (!standing.principal) return { result: { kind: 'unconfigured' } };
      const kind = standing.principal.configuration_version ? 'current' : 'recognized';
      return { result: { kind, ...(await recordOf(standing)) } };
    },
  });

  const syncPrincipal = defineTool({
    name: 'sync_principal',
    description:
      'Replace sections of your standing configuration, all or nothing. A section that you send is replaced whole: ' +
      'an entry left out of it is removed or revoked. Read get_principal first, and preview with dry_run.',
    kind: 'write',
    safeToRepeat: true,
    input: syncPrincipalRequest,
    failure: failedResult,
    handler: (input, call) =>
      sync({ ...input, path: ['configuration'] }, call, {
        dryRun: ({ action }) => ({ result: { kind: 'validated', action: WOULD[action], dry_run: true } }),
        applied: async ({ action }, standing, db) => ({
          result: { kind: 'applied', action, dry_run: false, ...(await recordOf(standing, db)) },
        }),
      }),
  });

  const syncAgentNotificationConfigs = defineTool({
    name: 'sync_agent_notification_configs',
    description:
      'Replace your webhook subscribers: the same set as the notification_configs section of sync_principal.',
    kind: 'write',
    safeToRepeat: true,
    input: syncAgentNotificationConfigsRequest,
    failure: (errors) => ({ action: 'failed', errors }),
    handler: ({ notification_configs, dry_run }, call) =>
      sync({ configuration: { notification_configs }, dry_run, path: [] }, call, {
        dryRun: ({ action, subscribers }) => ({
          action,
          dry_run: true,
          notification_configs: subscribers?.subscribers.map(({ entry }) => entry),
        }),
        applied: async ({ action }, { subscribers }) => ({
          action,
          dry_run: false,
          notification_configs: subscribers.map(({ entry }) => entry),
        }),
      }),
  });

  return [getPrincipal, syncPrincipal, syncAgentNotificationConfigs];
}
