type ByteEncoding = 'base64' | 'base64url';

/** AdCP uses RFC 9421 in two directions. The endpoint decides which applies, never the message. */
export interface Profile {
  name: 'request' | 'webhook';
  tag: string;
  /** How a signer spells bytes, then any other spelling that a verifier reads. */
  encodings: [ByteEncoding, ...ByteEncoding[]];
  /** The headers that a signature must cover when there is a body. */
  bodyHeaders: string[];
  /** The values of `adcp_use` that fit a key for this direction. */
  keyUses: string[];
}

export const REQUEST_PROFILE: Profile = {
  name: 'request',
  tag: 'adcp/request-signing/v1',
  encodings: ['base64'],
  bodyHeaders: ['content-type', 'content-digest'],
  keyUses: ['request-signing'],
};

/** 3.2 changed how requests spell bytes, and an endpoint that serves 3.2 may not read the older spelling. */
export function requestProfileFor(servedVersions: readonly string[]): Profile {
  if (servedVersions.some((version) => !/^3\.[01]\b/.test(version))) return REQUEST_PROFILE;
  return { ...REQUEST_PROFILE, encodings: ['base64url', 'base64'] };
}

export const WEBHOOK_PROFILE: Profile = {
  name: 'webhook',
  tag: 'adcp/webhook-signing/v1',
  encodings: ['base64url', 'base64'],
  bodyHeaders: ['content-type', 'content-digest'],
  keyUses: ['request-signing', 'webhook-signing'],
};

export const MAX_VALIDITY_SECONDS = 300;
