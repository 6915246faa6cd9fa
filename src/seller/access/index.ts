import { hostname } from 'node:os';
import type { Platform } from '../../platform/platform.ts';
import { openDatabase } from '../../platform/store/open.ts';
import type { Secrets } from '../../platform/store/vault.ts';
import type { Feature } from '../tool/feature.ts';
import type { Tool } from '../tool/tool.ts';
import { type ApiKeys, createApiKeys } from './api-keys.ts';
import { audit } from './audit.ts';
import { type AuditLog, createAuditLog } from './audit-log.ts';
import { type Authenticate, createAuthenticator, type StillValid } from './authenticate.ts';
import type { Authenticator } from './bearer.ts';
import { createIdentityRegister } from './identities.ts';
import { createIdentities, type Identities } from './identity-links.ts';
import { createPrincipals, type Principals } from './principals.ts';
import { signingCapabilities } from './signed/capabilities.ts';
import { nonceCleanUp } from './signed/nonces.ts';
import { type Agents, createAgents } from './signed/onboarding.ts';
import { createSigningKeys, type SigningKeys } from './signing-keys.ts';
import { createStaffTokens, type StaffTokens } from './staff-tokens.ts';

/** What the seller's staff and code can do about who may call. */
export interface AccessApi {
  readonly principals: Principals;
  readonly keys: ApiKeys;
  readonly identities: Identities;
  readonly agents: Agents;
  readonly signingKeys: Pick<SigningKeys, 'rotate'>;
  readonly staffTokens: StaffTokens;
  readonly audit: AuditLog;
}

interface Access {
  readonly api: AccessApi;
  readonly authenticate: Authenticate;
  readonly stillValid: StillValid;
  readonly signingKeys: SigningKeys;
  /** Opens the database, recording a change of secret. Returns the migrations applied. */
  open(secrets: Secrets): Promise<string[]>;
  feature(tools: () => readonly Tool[]): Feature;
}

export function createAccess(platform: Platform, authenticator?: Authenticator): Access {
  const { config, clock } = platform;
  const register = createIdentityRegister(platform);
  const signingKeys = createSigningKeys(platform);
  return {
    api: {
      principals: createPrincipals(platform),
      keys: createApiKeys(platform),
      identities: createIdentities(platform, register),
      agents: createAgents(platform, register),
      signingKeys: { rotate: signingKeys.rotate },
      staffTokens: createStaffTokens(platform),
      audit: createAuditLog(platform.store),
    },
    ...createAuthenticator(platform, register, authenticator),
    signingKeys,
    open: (secrets) =>
      openDatabase(platform, secrets, (tx) =>
        audit(tx, { at: clock(), actor: 'frontdesk', action: 'secret.rotated', details: { host: hostname() } }),
      ),
    feature: (tools) => ({
      jobs: [nonceCleanUp(clock)],
      capabilities: () => ({
        ...(config.oauth && { oauth: { supported: true } }),
        ...(config.request_signing && signingCapabilities(config.request_signing, platform, tools())),
      }),
    }),
  };
}
