import { z } from 'zod';
import { parseStrictJson } from '../../../protocol/strict-json.ts';
import { type Discovery, download, type Jwk } from './documents.ts';

const MAX_BYTES = 1024 * 1024;

const signature = z.object({ protected: z.string(), signature: z.string() });
const signedDocument = z.union([
  z.object({ payload: z.string(), signatures: z.array(signature).max(8) }),
  signature.extend({ payload: z.string() }).transform((jws) => ({ payload: jws.payload, signatures: [jws] })),
]);
type SignedDocument = z.infer<typeof signedDocument>;

const revocationList = z.object({
  issuer: z.url(),
  next_update: z.iso.datetime({ offset: true }),
  revoked_kids: z.array(z.string()).default([]),
});

interface Revocations {
  keyIds: string[];
  /** When the list says to look again. Only a list signed by one of the agent's keys is believed on this. */
  nextUpdate?: number;
}

/**
 * The list at the origin of an operator's brand.json, if one can be read; publishing it is optional. It may revoke
 * keys whoever signed it, since that origin could as well unlist the whole agent.
 */
export async function fetchRevocations(
  discovery: Discovery,
  brandJsonUrl: string,
  keys: Jwk[],
): Promise<Revocations | undefined> {
  const { origin } = new URL(brandJsonUrl);
  try {
    const body = await download(discovery, `${origin}/.well-known/governance-revocations.json`, MAX_BYTES);
    const document = parseJws(body.toString().trim());
    const list = revocationList.parse(parseStrictJson(Buffer.from(document.payload, 'base64url')));
    if (new URL(list.issuer).origin !== origin) return undefined;
    const nextUpdate = (await isSignedBy(keys, document)) ? Date.parse(list.next_update) : undefined;
    return { keyIds: list.revoked_kids, nextUpdate };
  } catch {
    return undefined;
  }
}

function parseJws(text: string): SignedDocument {
  if (text.startsWith('{')) return signedDocument.parse(parseStrictJson(text));
  const [header, payload, signature] = text.split('.');
  return signedDocument.parse({ protected: header, payload, signature });
}

async function isSignedBy(keys: Jwk[], document: SignedDocument): Promise<boolean> {
  const { createLocalJWKSet, generalVerify } = await import('jose');
  return generalVerify(document, createLocalJWKSet({ keys }), { algorithms: ['EdDSA', 'ES256'] }).then(
    ({ protectedHeader }) => protectedHeader?.typ === 'adcp-gov-revocation+jws',
    () => false,
  );
}
