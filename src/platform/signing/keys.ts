import { createPrivateKey, createPublicKey, generateKeyPairSync, hash, type KeyObject } from 'node:crypto';
import { canonicalJson } from '../../protocol/json.ts';
import type { SigningAlgorithm } from '../../protocol/notifications.ts';
import { ALGORITHMS } from './algorithms.ts';

type PublicJwk = {
  kid: string;
  kty: string;
  crv: string;
  x: string;
  y?: string;
  alg: 'EdDSA' | 'ES256';
  use: 'sig';
  key_ops: ['verify'];
  adcp_use: 'request-signing';
};

export interface SigningKey {
  /** The key's RFC 7638 thumbprint. */
  kid: string;
  algorithm: SigningAlgorithm;
  privateKey: KeyObject;
  publicJwk: PublicJwk;
}

export function generateSigningKey(algorithm: SigningAlgorithm): SigningKey {
  // Going through text avoids a deadlock in Node 20 when a freshly generated key object is exported as a JWK.
  const publicKeyEncoding = { type: 'spki', format: 'pem' } as const;
  const privateKeyEncoding = { type: 'pkcs8', format: 'pem' } as const;
  const { privateKey } =
    algorithm === 'ed25519'
      ? generateKeyPairSync('ed25519', { publicKeyEncoding, privateKeyEncoding })
      : generateKeyPairSync('ec', { namedCurve: 'P-256', publicKeyEncoding, privateKeyEncoding });
  return importSigningKey(privateKey);
}

/** The private key as PKCS #8 PEM. */
export function exportSigningKey(key: SigningKey): string {
  return key.privateKey.export({ type: 'pkcs8', format: 'pem' }).toString();
}

export function importSigningKey(text: string): SigningKey {
  const privateKey = createPrivateKey(text);
  const algorithm = algorithmOf(privateKey);
  const { kty, crv, alg } = ALGORITHMS[algorithm];
  const point = createPublicKey(privateKey).export({ format: 'jwk' }) as { x: string; y?: string };
  const kid = hash('sha256', canonicalJson(point), 'base64url');
  return {
    kid,
    algorithm,
    privateKey,
    publicJwk: { kid, kty, crv, ...point, alg, use: 'sig', key_ops: ['verify'], adcp_use: 'request-signing' },
  };
}

function algorithmOf(key: KeyObject): SigningAlgorithm {
  if (key.asymmetricKeyType === 'ed25519') return 'ed25519';
  if (key.asymmetricKeyDetails?.namedCurve === 'prime256v1') return 'ecdsa-p256-sha256';
  throw new Error('A signing key must be an Ed25519 or P-256 key.');
}
