import { randomBytes, randomUUID } from 'node:crypto';

/** An opaque handle such as `prin_3f9c…`. Lowercase hex, so that it is safe in paths, labels and SQL names. */
export function newId(prefix: string): string {
  return `${prefix}_${randomUUID().replaceAll('-', '')}`;
}

/** The same, but in the order of time, so that a busy table's index grows at its end. Anyone can read the time from it. */
export function newTimedId(prefix: string, now: number): string {
  return `${prefix}_${Math.floor(now).toString(16).padStart(12, '0')}${newNonce(10).toString('hex')}`;
}

let unused = Buffer.alloc(0);

/** Random bytes that need not stay secret. They are drawn in bulk: each draw costs as much as sealing a row. */
export function newNonce(length: number): Buffer {
  if (unused.length < length) unused = randomBytes(4096);
  const nonce = unused.subarray(0, length);
  unused = unused.subarray(length);
  return nonce;
}

/** 256 random bits as URL-safe text. */
export function newSecret(): string {
  return randomBytes(32).toString('base64url');
}
