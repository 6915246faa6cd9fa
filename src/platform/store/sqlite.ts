import type { CompiledQuery, QueryResult } from 'kysely';
import { afterNewcomers } from '../arrivals.ts';
import { pacer } from '../pacer.ts';
import type { Engine, RunQuery } from './engine.ts';
import { type Connections, connect, whenUnlocked } from './sqlite-connection.ts';
import { sqliteGrammar } from './sqlite-grammar.ts';

const MAX_GROUP = 128;

interface Waiting {
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

type Read = Waiting & { query: CompiledQuery };
/** A lone statement is undone whole if it fails, so it needs no savepoint. */
type Write = Waiting & ({ query: CompiledQuery } | { work(run: RunQuery): Promise<unknown> });

/**
 * Transactions that arrive together run in turn, each in a savepoint, and share one commit, so that they pay for one
 * sync of the disk. Reads that arrive together share one lock.
 */
export function sqliteEngine(path: string): Engine {
  let opening: Promise<Connections> | undefined;
  let opened: Connections | undefined;
  const connections = (): Promise<Connections> => (opening ??= connect(path).then((made) => (opened = made)));
  const reads: Read[] = [];
  const writes: Write[] = [];
  let writing: Promise<void> | undefined;
  let closed = false;

  const run: RunQuery = async (query) => {
    // A full disk ends the transaction by itself. A later statement must not then commit alone.
    if (!opened?.writer.inTransaction) throw new Error('The transaction has ended.');
    return opened.writer.query(query);
  };

  /** The snapshot is taken after the last of them was asked for, so none is answered from older state than alone. */
  function readTogether({ writer, spareReader }: Connections): void {
    const reader = writer.inTransaction ? spareReader : writer;
    const group = reads.splice(0);
    try {
      if (group.length > 1) reader.command('begin');
      for (const { query, resolve, reject } of group) {
        try {
          resolve(reader.read(query));
        } catch (error) {
          reject(error);
        }
      }
      if (reader.inTransaction) reader.command('rollback');
    } catch (error) {
      rejectAll(group, error);
    }
  }

  function readSoon(): void {
    // A tick comes once every call in progress has gone as far as it can.
    connections().then(
      (open) => process.nextTick(readTogether, open),
      (error) => rejectAll(reads.splice(0), error),
    );
  }

  async function commitTogether(group: Write[]): Promise<void> {
    const { writer } = await connections();
    await whenUnlocked(() => {
      if (closed) throw new Error('The database is closed.');
      writer.command('begin immediate');
    });
    const hasCompany = group.length > 1;
    const replies: (() => void)[] = [];
    try {
      for (const write of group) {
        const hasSavepoint = hasCompany && 'work' in write;
        if (hasSavepoint) writer.command('savepoint work');
        try {
          const result = 'work' in write ? await write.work(paced(run)) : writer.query(write.query);
          replies.push(() => write.resolve(result));
        } catch (error) {
          if (!hasCompany || !writer.inTransaction) throw error;
          if (hasSavepoint) writer.command('rollback to work');
          replies.push(() => write.reject(error));
        }
        if (hasSavepoint) writer.command('release work');
      }
      writer.command('commit');
    } finally {
      if (writer.inTransaction) writer.command('rollback');
    }
    for (const reply of replies) reply();
  }

  async function writeAll(): Promise<void> {
    do {
      await afterNewcomers();
      const group = writes.splice(0, MAX_GROUP);
      await commitTogether(group).catch((error) => rejectAll(group, error));
    } while (writes.length > 0);
    writing = undefined;
  }

  return {
    name: 'sqlite',
    grammar: sqliteGrammar,
    read: <Row>(query: CompiledQuery) =>
      new Promise<QueryResult<Row>>((resolve, reject) => {
        if (reads.push({ query, resolve, reject }) === 1) readSoon();
      }),
    write: <Row>(query: CompiledQuery) =>
      new Promise<QueryResult<Row>>((resolve, reject) => {
        writes.push({ query, resolve, reject });
        writing ??= writeAll();
      }),
    transaction: <Result>(work: (run: RunQuery) => Promise<Result>) =>
      new Promise<Result>((resolve, reject) => {
        writes.push({ work, resolve, reject });
        writing ??= writeAll();
      }),
    broadcast: () => {},
    onBroadcast: () => () => {},
    isChosenFor: async () => true,
    async close(): Promise<void> {
      closed = true;
      await writing;
      await opening?.catch(() => {});
      opened?.spareReader.close();
      opened?.writer.close();
    },
  };
}

/** A long transaction lets reads be answered meanwhile. Only results wait, so no statement runs after its end. */
function paced(run: RunQuery): RunQuery {
  const pause = pacer();
  return <Row>(query: CompiledQuery) => {
    const [result, paused] = [run<Row>(query), pause()];
    return paused ? result.finally(() => paused) : result;
  };
}

function rejectAll(group: Waiting[], error: unknown): void {
  for (const { reject } of group) reject(error);
}
