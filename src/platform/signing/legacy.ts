import { createHmac } from 'node:crypto';
import type { LegacyScheme } from '../../protocol/notifications.ts';
import { SECOND } from '../clock.ts';

interface LegacyPost {
  scheme: LegacyScheme;
  credentials: string;
  body: Uint8Array;
  /** Milliseconds since the epoch. */
  now: number;
}

/** All the headers of a webhook POST to a subscriber that chose a shared secret over RFC 9421. */
export function legacyHeaders({ scheme, credentials, body, now }: LegacyPost): Record<string, string> {
  const headers = { 'content-type': 'application/json' };
  if (scheme === 'Bearer') return { ...headers, authorization: `Bearer ${credentials}` };
  const timestamp = String(Math.floor(now / SECOND));
  const mac = createHmac('sha256', credentials).update(`${timestamp}.`).update(body).digest('hex');
  return { ...headers, 'x-adcp-timestamp': timestamp, 'x-adcp-signature': `sha256=${mac}` };
}
