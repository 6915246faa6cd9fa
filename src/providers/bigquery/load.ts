import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { type FileHandle, open, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { setTimeout } from 'node:timers/promises';
import { createGzip } from 'node:zlib';
import type { JobMetadata, TableMetadata } from '@google-cloud/bigquery';
import type { Column, Rows } from '../../platform/tabular/columns.ts';
import { digestOf } from '../../protocol/json.ts';
import { statusOf, translate, undefinedIfMissing } from '../google.ts';
import { type BuyerDataset, fieldOf } from './dataset.ts';

const POLL_MS = 500;

interface Load {
  readonly table: TableMetadata;
  readonly revisionId: string;
  readonly columns: readonly Column[];
  rows(jobId: string): Rows;
  beforeCommit(): Promise<void>;
}

export const isJobId = (text: string): boolean => /^adcp_[0-9a-f]{64}_\d{1,9}$/.test(text);

/**
 * Appends rows by one load job, which is atomic, and returns its id. BigQuery accepts an id once, and the ids here
 * follow from the table and the revision, so a twin or a resumed delivery finds the job instead of repeating it.
 */
export async function loadOnce(dataset: BuyerDataset, load: Load): Promise<string> {
  const series = digestOf([load.table.tableReference, load.table.creationTime, load.revisionId]);
  for (let attempt = 1; ; attempt++) {
    const jobId = `adcp_${series}_${attempt}`;
    const earlier = await finished(dataset, jobId);
    if (earlier?.status?.errorResult) continue;
    if (earlier) return jobId;

    await withSpooled(load.rows(jobId), async (file) => {
      await load.beforeCommit();
      await startJob(dataset, load, jobId, file).catch((error) => statusOf(error) === 409 || translate(error));
    });
    const { state, errorResult } = (await finished(dataset, jobId))?.status ?? {};
    if (state === 'DONE' && !errorResult) return jobId;
    const failure = new Error(`The load job ${jobId} failed: ${errorResult?.message}`);
    translate(Object.assign(failure, { code: errorResult?.reason === 'accessDenied' ? 403 : 500 }));
  }
}

/** Waits for a job to end, if there is one. */
async function finished({ client, location, signal }: BuyerDataset, jobId: string): Promise<JobMetadata | undefined> {
  for (;;) {
    signal.throwIfAborted();
    const [job] = (await client.job(jobId, { location }).getMetadata().catch(undefinedIfMissing)) ?? [];
    if (!job || job.status.state === 'DONE') return job;
    await setTimeout(POLL_MS, undefined, { signal });
  }
}

/** The client cannot take back an upload that it has begun, so the rows are complete on disk before it starts. */
async function withSpooled(rows: Rows, work: (file: FileHandle) => Promise<void>): Promise<void> {
  async function* lines(): AsyncIterable<string> {
    for await (const batch of rows) yield batch.map((row) => `${JSON.stringify(row)}\n`).join('');
  }
  const path = join(tmpdir(), `frontdesk-load-${randomUUID()}`);
  const file = await open(path, 'wx+', 0o600);
  try {
    // A file with no name goes with the process, however that ends.
    await rm(path);
    await pipeline(lines, createGzip(), (zipped) => writeFile(file, zipped));
    await work(file);
  } finally {
    await file.close();
  }
}

async function startJob(
  dataset: BuyerDataset,
  { table, columns }: Load,
  jobId: string,
  file: FileHandle,
): Promise<void> {
  const { client, datasetId, location, signal } = dataset;
  signal.throwIfAborted();
  const present = table.schema?.fields ?? [];
  const gained = columns.filter(({ name }) => !present.some((field) => field.name === name));
  // The handle decides whose project runs the job; `destinationTable` decides where the rows go.
  const upload = client
    .dataset(datasetId, { location })
    .table('load')
    .createWriteStream_({
      jobId,
      destinationTable: table.tableReference,
      sourceFormat: 'NEWLINE_DELIMITED_JSON',
      createDisposition: 'CREATE_NEVER',
      writeDisposition: 'WRITE_APPEND',
      schema: { fields: [...present, ...gained.map(fieldOf)] },
      schemaUpdateOptions: ['ALLOW_FIELD_ADDITION'],
    });
  await Promise.all([
    once(upload, 'job', { signal }),
    pipeline(file.createReadStream({ start: 0 }), upload, { signal }),
  ]);
}
