import { inBatches } from './batches.ts';
import { type Kept, Spool } from './spool.ts';

const RUN_BYTES = 4 * 1024 * 1024;
/** A run is sorted in one go, so this bounds how long other work waits. */
const RUN_LINES = 10_000;
/** What all the runs together may hold in memory while they are merged. */
const MERGE_BYTES = 512 * 1024;
const MIN_READ_BYTES = 4096;
const NEWLINE = 0x0a;

// With one character for each UTF-8 byte, the engine's own string order is byte order.
const NOT_ASCII = /[\u0080-\uffff]/;
const toBytes = (line: string): string => (NOT_ASCII.test(line) ? Buffer.from(line).toString('latin1') : line);
const toText = (line: string): string => (NOT_ASCII.test(line) ? Buffer.from(line, 'latin1').toString() : line);

/** Each is a text of its own. Those that `split` cuts from a longer one are slower to compare. */
function wholeLinesIn(bytes: Buffer): string[] {
  const lines: string[] = [];
  for (let start = 0, end = bytes.indexOf(NEWLINE); end >= 0; start = end + 1, end = bytes.indexOf(NEWLINE, start)) {
    lines.push(bytes.toString('latin1', start, end));
  }
  return lines;
}

function countUpTo(bound: string, sorted: readonly string[]): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((sorted[middle] as string) > bound) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Sorts any number of lines by their UTF-8 bytes in a few megabytes of memory, spilling runs to a temporary file. */
export class LineSorter {
  readonly #runBytes: number;
  readonly #runs: Kept[] = [];
  readonly #spool: Spool;
  #held: string[] = [];
  #heldBytes = 0;
  #isAscii = true;

  constructor(runBytes: number = RUN_BYTES) {
    this.#runBytes = runBytes;
    this.#spool = new Spool(runBytes);
  }

  async add(lines: readonly string[]): Promise<void> {
    for (const line of lines) {
      const bytes = toBytes(line);
      this.#isAscii &&= bytes.length === line.length;
      this.#held.push(bytes);
      this.#heldBytes += line.length;
    }
    if (this.#heldBytes >= this.#runBytes || this.#held.length >= RUN_LINES) await this.#spill();
  }

  /** Everything added, in order. It can be read more than once. */
  sorted(): AsyncIterable<string[]> {
    return inBatches(this.#merged());
  }

  async close(): Promise<void> {
    await this.#spool.close();
  }

  async *#merged(): AsyncIterable<string[]> {
    if (this.#held.length > 0) await this.#spill();
    let runs = this.#runs.map((run) => ({
      lines: [] as string[],
      low: 0,
      rest: this.#read(run),
    }));
    for (;;) {
      // Every run is topped up, or each round would settle only a line or two of most.
      await Promise.all(
        runs.map(async (run) => {
          if (run.lines.length > run.low) return;
          const more = (await run.rest.next()).value ?? [];
          run.lines = run.lines.concat(more);
          run.low = more.length / 2;
        }),
      );
      runs = runs.filter(({ lines }) => lines.length > 0);
      if (runs.length === 0) return;
      // No unread line sorts before the least of the last lines in memory.
      let bound = runs[0]?.lines.at(-1) as string;
      for (const { lines } of runs) if ((lines.at(-1) as string) < bound) bound = lines.at(-1) as string;
      const settled = runs.map(({ lines }) => lines.splice(0, countUpTo(bound, lines)));
      const lines = ([] as string[]).concat(...settled).sort();
      yield this.#isAscii ? lines : lines.map(toText);
    }
  }

  async #spill(): Promise<void> {
    const bytes = Buffer.from(`${this.#held.sort().join('\n')}\n`, 'latin1');
    this.#held = [];
    this.#heldBytes = 0;
    this.#runs.push(await this.#spool.keep(bytes));
  }

  async *#read(run: Kept): AsyncGenerator<string[], undefined> {
    let size = Math.max(MIN_READ_BYTES, Math.floor(MERGE_BYTES / this.#runs.length));
    for (let at = 0, piece = await run(0, size); piece.length > 0; piece = await run(at, at + size)) {
      const lines = wholeLinesIn(piece);
      at += piece.lastIndexOf(NEWLINE) + 1;
      if (lines.length > 0) yield lines;
      else size *= 2;
    }
  }
}
