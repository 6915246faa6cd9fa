// Finds which of the file's sellers a signing key belongs to.
import { setTimeout as delay } from 'node:timers/promises';
import { type Clock, SECOND } from '../../platform/clock.ts';
import { createOutbound } from '../../platform/net/outbound.ts';
import { singleAgentStore } from '../../platform/signing/agents/agent-store.ts';
import { createKeyLookup } from '../../platform/signing/agents/key-lookup.ts';
import { WEBHOOK_PROFILE as profile } from '../../platform/signing/profiles.ts';
import { isOutage, SignatureRefused } from '../../platform/signing/refusal.ts';
import type { AgentKey, KeyLookup } from '../../platform/signing/verify.ts';
import type { SellerEntry } from '../file/load.ts';
import { documentsOf } from '../seller/documents.ts';

/** How long a key that has been found waits for the other sellers' hosts to answer. */
const PATIENCE = 2 * SECOND;

interface Senders {
  /** Where several sellers publish one key, it is taken for that of the only one that is `expected`. */
  among(sellers: readonly SellerEntry[], expected: readonly string[]): KeyLookup;
  close(): Promise<void>;
}

export function createSenders(clock: Clock): Senders {
  const guard = createOutbound({ allowLoopback: false });
  const lookups = new Map<string, KeyLookup>();

  function lookupFor(seller: SellerEntry): KeyLookup {
    const address = { agentUrl: seller.url, brandJsonUrl: seller.brand_json_url };
    const name = JSON.stringify(address);
    const lookup =
      lookups.get(name) ??
      createKeyLookup({ profile, clock, agents: singleAgentStore(address), ...documentsOf(seller, guard) });
    lookups.set(name, lookup);
    return lookup;
  }

  return {
    close: guard.close,
    among: (sellers, expected) => async (keyid, madeSignature) => {
      const asked = [...new Set(sellers.map(lookupFor))];
      if (asked.length === 1) return asked[0]?.(keyid, madeSignature);

      const found: AgentKey[] = [];
      const errors: unknown[] = [];
      const asking = Promise.all(
        asked.map((lookup) =>
          lookup(keyid, madeSignature).then(
            (key) => key && found.push(key),
            (error) => errors.push(error),
          ),
        ),
      );
      await Promise.race([asking, delay(PATIENCE, undefined, { ref: false })]);
      if (!found.some(({ jwk }) => madeSignature(jwk))) await asking;

      const signers = found.filter(({ jwk }) => madeSignature(jwk));
      if (signers.length > 0) return theOne(signers, expected);
      // The signer may be the very seller whose documents could not be had.
      const outage = errors.find((error) => !(error instanceof SignatureRefused) || isOutage(error.problem));
      if (outage) throw outage;
      return found[0];
    },
  };
}

function theOne(signers: AgentKey[], expected: readonly string[]): AgentKey {
  const [only, ...others] = signers.length > 1 ? signers.filter((key) => expected.includes(key.agentUrl)) : signers;
  if (only && others.length === 0) return only;
  const urls = signers.map(({ agentUrl }) => agentUrl).join(', ');
  throw new SignatureRefused(profile, 'brand_json_ambiguous', `${urls} share this key. Give each its own webhook URL.`);
}
