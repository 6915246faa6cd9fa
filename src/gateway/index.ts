// An existing MCP agent, served through Frontdesk.
import type { Hono } from 'hono';
import type { AdminRoute } from '../http/admin/route.ts';
import type { UpstreamSettings } from '../platform/config/upstream-settings.ts';
import type { Platform } from '../platform/platform.ts';
import type { JsonObject } from '../protocol/json.ts';
import type { AccountAccess } from '../seller/access/account-access.ts';
import type { Feature } from '../seller/tool/feature.ts';
import type { Tool } from '../seller/tool/tool.ts';
import type { Webhooks } from '../seller/webhooks/index.ts';
import { createUpstreamAccounts } from './accounts/access.ts';
import type { ReadAttachments } from './accounts/list-tool.ts';
import { tokenRoutes } from './admin.ts';
import { mergedCapabilities, relayedEventTypes, sharedVersions } from './capabilities.ts';
import type { Context } from './context.ts';
import { createReceivers } from './relay/receivers.ts';
import { createRelay } from './relay/relay.ts';
import { receiverRoutes } from './relay/routes.ts';
import { subscribeJob } from './relay/subscriptions.ts';
import type { PublicKey, Survey } from './survey.ts';
import type { UpstreamTokens } from './tokens.ts';
import { createGatewayRegistry, type GatewayRegistry } from './tools/registry.ts';
import { createUpstream } from './upstream.ts';

interface Gateway {
  /** The rest of the seller is built on this. */
  readonly accounts: AccountAccess;
  readonly tokens: UpstreamTokens;
  serve(parts: GatewayParts): Forwarding;
}

interface GatewayParts {
  readonly tools: readonly Tool[];
  readonly webhooks: Webhooks;
  readonly readAttachments: ReadAttachments;
  publishCapabilities(): Promise<void>;
}

interface Forwarding extends Feature {
  readonly registry: GatewayRegistry;
  readonly routes: Hono;
  readonly adminRoutes: AdminRoute[];
  versions(): readonly string[];
  /** They sign the reporting webhooks that the upstream still sends to buyers itself. */
  publicKeys(): PublicKey[];
}

/** Does no I/O. */
export function createGateway(platform: Platform, settings: UpstreamSettings, ownAccounts: AccountAccess): Gateway {
  const upstream = createUpstream(platform, settings);
  const accounts = createUpstreamAccounts(upstream, ownAccounts);
  return {
    accounts,
    tokens: upstream.tokens.api,
    serve: ({ webhooks, ...parts }) =>
      forwarding({ ...upstream, accounts, webhooks, receivers: createReceivers(upstream) }, parts),
  };
}

function forwarding(context: Context, parts: Omit<GatewayParts, 'webhooks'>): Forwarding {
  const { config, watch, webhooks, agent, tokens } = context;
  const registry = createGatewayRegistry(context, parts.tools, parts.readAttachments);
  const relay = createRelay(context);
  webhooks.offer(() => relayedEventTypes(watch.current()));

  let agreed: { from: Survey | undefined; versions: readonly string[] } | undefined;

  /** With none in common, Frontdesk's own tools still need some; the upstream then refuses for itself. */
  function versions(): readonly string[] {
    const from = watch.current();
    if (!agreed || agreed.from !== from) {
      const shared = from ? sharedVersions(from, config.supported_versions) : [];
      agreed = { from, versions: shared.length > 0 ? shared : config.supported_versions };
    }
    return agreed.versions;
  }

  return {
    registry,
    versions,
    routes: receiverRoutes(context, relay),
    adminRoutes: tokenRoutes(tokens.api),
    publicKeys: () => watch.current()?.keys ?? [],
    jobs: [watch.job(parts.publishCapabilities), subscribeJob(context), relay.cleanUp],
    start: watch.start,

    async stop(): Promise<void> {
      watch.stop();
      await agent.close();
    },

    reviseCapabilities(ours): JsonObject {
      const survey = watch.current();
      const forwards = (tool: string): boolean => registry.find(tool) !== undefined;
      return survey ? mergedCapabilities(survey, ours, { versions: versions(), forwards }) : ours;
    },
  };
}
