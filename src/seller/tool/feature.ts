import type { JobHandler } from '../../platform/jobs/job.ts';
import type { Transaction } from '../../platform/store/store.ts';
import type { JsonObject } from '../../protocol/json.ts';
import type { Tool } from './tool.ts';

interface CapabilitiesChange {
  readonly before: JsonObject;
  readonly after: JsonObject;
}

/** What one folder of rules adds to the seller. */
export interface Feature {
  readonly tools?: readonly Tool[];
  readonly jobs?: readonly JobHandler[];
  /** Runs at start, once the database is open and before the capabilities are gathered. */
  start?(): Promise<void>;
  stop?(): Promise<void>;
  /** Its part of the capabilities document. Objects are merged and arrays joined. */
  capabilities?(): JsonObject;
  /** Has the last word on the document, once every part is in. */
  reviseCapabilities?(document: JsonObject): JsonObject;
  /** Runs in the transaction that replaces the stored document. */
  onCapabilitiesChanged?(tx: Transaction, change: CapabilitiesChange): Promise<void>;
}
