import { isJsonObject } from '../../../protocol/json.ts';
import type { Arrival } from '../arrival.ts';

const SECRETS_IN_TOOL_INPUT = [
  ['push_notification_config'],
  ['reporting_webhook'],
  ['artifact_webhook'],
  ['revocation_webhook'],
  ['notification_configs'],
  ['configuration', 'notification_configs'],
  ['accounts', 'notification_configs'],
].map((webhook) => [...webhook, 'authentication']);

/** Whether a request chooses a shared secret for a webhook, which anyone on its path could have slipped in. */
export function registersWebhookSecret(arrival: Arrival): boolean {
  return arrival.registersWebhookSecret || SECRETS_IN_TOOL_INPUT.some((path) => holds(arrival.tool?.input, path));
}

/** Looks through arrays, and through objects sent as JSON text, which the pipeline decodes later. */
function holds(value: unknown, path: string[], depth = 0): boolean {
  if (value === undefined || value === null) return false;
  const name = path[depth];
  if (name === undefined) return true;
  const goesOn = (item: unknown): boolean => isJsonObject(item) && holds(item[name], path, depth + 1);
  const found = decoded(value);
  return Array.isArray(found) ? found.map(decoded).some(goesOn) : goesOn(found);
}

function decoded(value: unknown): unknown {
  if (typeof value !== 'string') return value;
  try {
    return JSON.parse(value);
  } catch {
    return undefined;
  }
}
