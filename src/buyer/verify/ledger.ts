// What the seller's own ledger says of a delivery. A manifest can only vouch for itself.
import { z } from 'zod';
import { SECOND } from '../../platform/clock.ts';
import { sha256Hex } from '../../protocol/json.ts';
import {
  type CanonicalContentDigest,
  type ControlTotal,
  canonicalContentDigest,
  controlTotal,
  type FileManifest,
} from '../../protocol/reporting/evidence.ts';
import { parseStrictJson } from '../../protocol/strict-json.ts';
import { documentsOf } from '../seller/documents.ts';
import { pagination, type Session } from '../seller/session.ts';

/** An `adcp_jcs_rows_v1` digest, and the columns that order the rows for it. */
export type ExpectedDigest = { value: string; primaryKeys: string[] };

interface LedgerEntry {
  rowCount: number;
  totals: ControlTotal[];
  manifestSha256: string | undefined;
  digest: ExpectedDigest | undefined;
}

const revisionPage = z.object({
  revision: z.object({
    row_count: z.number(),
    control_totals: z.array(controlTotal),
    canonical_content_digest: canonicalContentDigest.optional(),
  }),
  materializations: z
    .array(
      z.object({
        reporting_materialization_id: z.string(),
        resource: z.object({ manifest_sha256: z.string().optional() }).optional(),
      }),
    )
    .default([]),
  pagination,
});

export async function readLedger(session: Session, accountId: string, manifest: FileManifest): Promise<LedgerEntry> {
  const { reporting_revision_id, reporting_materialization_id: id } = manifest;
  const input = { account: { account_id: accountId }, view: 'revision', reporting_revision_id };
  const pages = await session.pages('get_reporting_status', input, revisionPage);
  const { revision } = pages[0] as z.infer<typeof revisionPage>;
  const delivery = pages
    .flatMap((page) => page.materializations)
    .find((one) => one.reporting_materialization_id === id);
  const digest = revision.canonical_content_digest;
  return {
    rowCount: revision.row_count,
    totals: revision.control_totals,
    manifestSha256: delivery?.resource?.manifest_sha256,
    digest: digest && { value: digest.value, primaryKeys: await primaryKeysOf(session, digest) },
  };
}

const contract = z.object({ algorithm: z.literal('adcp_jcs_rows_v1'), primary_keys: z.array(z.string()).min(1) });

async function primaryKeysOf({ seller }: Session, digest: CanonicalContentDigest): Promise<string[]> {
  const { outbound, locate } = documentsOf(seller);
  const url = locate(digest.canonicalization_uri);
  const { status, body } = await outbound
    .request({ url, method: 'GET', timeoutMs: 10 * SECOND })
    .finally(outbound.close);
  if (status !== 200) throw new Error(`${url} answered HTTP ${status}.`);
  if (sha256Hex(body) !== digest.canonicalization_sha256.toLowerCase()) {
    throw new Error(`${url} is not the contract that the revision pins.`);
  }
  const keys = contract.safeParse(parseStrictJson(body)).data?.primary_keys;
  if (!keys) throw new Error(`${url} is not an adcp_jcs_rows_v1 contract.`);
  return keys;
}
