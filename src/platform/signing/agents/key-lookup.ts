import { setTimeout as delay } from 'node:timers/promises';
import type { JsonObject } from '../../../protocol/json.ts';
import { type Clock, MINUTE, SECOND } from '../../clock.ts';
import { isOutage, SignatureRefused } from '../refusal.ts';
import type { AgentKey, KeyLookup } from '../verify.ts';
import type { AgentStore, Findings, KnownAgent } from './agent-store.ts';
import { type Discovery, fetchKeys } from './documents.ts';
import { SURVEY_INTERVAL, surveyAgent } from './survey.ts';

const COOLDOWN = 30 * SECOND;
/** How long a new key that has been found waits for other agents' hosts to answer. */
const PATIENCE = 2 * SECOND;
/** How long keys stay trusted while the documents that vouch for them cannot be reached. */
const OUTAGE_GRACE = 30 * MINUTE;

interface KeyLookupOptions extends Discovery {
  agents: AgentStore;
  clock: Clock;
}

type Publisher = { agent: KnownAgent; jwk: JsonObject };

/** Finds the one known agent that a key id leads to, reading the agents' documents again when they are due. */
export function createKeyLookup(options: KeyLookupOptions): KeyLookup {
  const { profile, agents, clock } = options;
  const underWay = new Map<string, Promise<void>>();

  const isDue = ({ findings }: KnownAgent): boolean =>
    clock() - findings.triedAt >= (findings.failure ? COOLDOWN : SURVEY_INTERVAL);

  async function survey(agent: KnownAgent): Promise<Findings> {
    try {
      const { findings, revokedKeyIds } = await surveyAgent(options, agent, clock());
      await agents.revoke(agent.agentUrl, revokedKeyIds);
      return findings;
    } catch (error) {
      if (!(error instanceof SignatureRefused)) throw error;
      const { problem, message: detail } = error;
      // A chain found broken gets no grace from an outage that follows.
      const verifiedAt = isOutage(problem) ? agent.findings.verifiedAt : 0;
      return { ...agent.findings, verifiedAt, triedAt: clock(), failure: { problem, detail } };
    }
  }

  /** Anyone can cause this with an invented key id, so it costs one fetch for each agent in each cooldown. */
  async function search(agent: KnownAgent): Promise<Findings> {
    const { findings } = agent;
    if (isDue(agent) || !findings.jwksUri) return survey(agent);
    const keys = await fetchKeys(options, findings.jwksUri).catch(() => undefined);
    return { ...findings, ...(keys && { keys, keysReadAt: clock() }), searchedAt: clock() };
  }

  async function update(due: KnownAgent[], find: (agent: KnownAgent) => Promise<Findings>): Promise<void> {
    const updates = due.map((agent) => {
      const started =
        underWay.get(agent.agentUrl) ??
        find(agent)
          .then((findings) => agents.saveFindings(agent.agentUrl, findings))
          .finally(() => underWay.delete(agent.agentUrl));
      underWay.set(agent.agentUrl, started);
      return started;
    });
    await Promise.all(updates);
  }

  const knownPublishers = async (keyid: string): Promise<Publisher[]> => withKey(await agents.publishing(keyid), keyid);

  async function currentPublishers(keyid: string): Promise<Publisher[]> {
    const known = await knownPublishers(keyid);
    if (known.length === 0) return newPublishers(keyid);
    const due = known.map(({ agent }) => agent).filter(isDue);
    if (due.length === 0) return known;
    await update(due, survey);
    return knownPublishers(keyid);
  }

  async function newPublishers(keyid: string): Promise<Publisher[]> {
    const searchable = (await agents.all()).filter(
      (agent) => isDue(agent) || (!agent.findings.failure && clock() - agent.findings.searchedAt >= COOLDOWN),
    );
    const searching = update(searchable, search);
    await Promise.race([searching, delay(PATIENCE, undefined, { ref: false })]);
    const found = await knownPublishers(keyid);
    return found.length > 0 ? found : searching.then(() => knownPublishers(keyid));
  }

  function refuseIfBroken({ findings: { failure, verifiedAt } }: KnownAgent): void {
    if (failure && clock() - verifiedAt >= OUTAGE_GRACE) {
      throw new SignatureRefused(profile, failure.problem, failure.detail);
    }
  }

  function owner(keyid: string, publishers: Publisher[]): Publisher | undefined {
    const named = publishers.filter(({ agent }) => agent.keyIds?.some((pattern) => matches(pattern, keyid)));
    if (named.length === 1) return named[0];
    if (publishers.length === 1) return publishers.find(({ agent }) => !agent.keyIds);
    const urls = publishers.map(({ agent }) => agent.agentUrl).join(', ');
    throw new SignatureRefused(profile, 'brand_json_ambiguous', `The key leads to more than one agent: ${urls}.`);
  }

  async function standing({ agentUrl, findings }: KnownAgent, keyid: string): Promise<AgentKey['standing']> {
    if (await agents.isRevoked(agentUrl, keyid)) return 'key_revoked';
    return clock() > (findings.revocationsStaleAt ?? Number.POSITIVE_INFINITY) ? 'revocation_stale' : 'good';
  }

  return async (keyid, madeSignature) => {
    const publishers = await currentPublishers(keyid);
    if (publishers.length === 0) {
      // With one possible sender, its broken chain is the better explanation.
      const [only, ...others] = await agents.all();
      if (only && others.length === 0) refuseIfBroken(only);
      return undefined;
    }
    const signers = publishers.length > 1 ? publishers.filter(({ jwk }) => madeSignature(jwk)) : publishers;
    if (signers.length === 0) throw new SignatureRefused(profile, 'invalid');
    const found = owner(keyid, signers);
    if (!found) return undefined;
    refuseIfBroken(found.agent);
    return { agentUrl: found.agent.agentUrl, jwk: found.jwk, standing: await standing(found.agent, keyid) };
  };
}

/** Agents on one JWKS publish the same keys: those of its latest reading, for whichever of them it was made. */
function withKey(agents: KnownAgent[], keyid: string): Publisher[] {
  return agents.flatMap((agent) => {
    const readings = agents.map(({ findings }) => findings).filter(({ jwksUri }) => jwksUri === agent.findings.jwksUri);
    const latest = Math.max(...readings.map(({ keysReadAt }) => keysReadAt));
    const jwk = readings
      .flatMap(({ keys, keysReadAt }) => (keysReadAt === latest ? keys : []))
      .find(({ kid }) => kid === keyid);
    return jwk ? [{ agent, jwk }] : [];
  });
}

function matches(pattern: string, keyid: string): boolean {
  return pattern.endsWith('*') ? keyid.startsWith(pattern.slice(0, -1)) : keyid === pattern;
}
