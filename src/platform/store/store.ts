import { EventEmitter } from 'node:events';
import { SetupError } from '../errors.ts';
import type { Logger } from '../logging.ts';
import { schemaInUrl } from '../postgres-url.ts';
import type { Engine, Reader, Transaction } from './engine.ts';
import { postgresEngine } from './postgres.ts';
import { sqliteEngine } from './sqlite.ts';
import { createTransactions, type Transactions } from './transactions.ts';

export type { Reader, Transaction };

export interface Store extends Transactions {
  readonly engine: Engine;
  /**
   * Once `tx` commits, wakes whoever listens to `topic`. A hint can be lost, so every listener polls too.
   * With `oneIsEnough`, other processes are told only if nobody listens in this one, and then one of them acts.
   */
  hint(tx: Transaction, topic: string, subject: string, options?: { oneIsEnough: boolean }): void;
  /** Returns the function that stops listening. */
  onHint(topic: string, listener: (subject: string) => void): () => void;
  /** Gives transactions a moment to end, and rolls back the rest. */
  close(): Promise<void>;
}

export interface StoreSettings {
  /** The PostgreSQL schema that holds the tables. */
  readonly schema?: string | undefined;
  /** The deadline of a transaction. */
  readonly timeoutMs?: number;
  /** Gives the engine for a PostgreSQL URL, where stores share a pool. */
  readonly connect?: ((url: string) => Engine) | undefined;
}

type Hint = [topic: string, subject: string, schema: string, oneIsEnough?: boolean];

/** `database` is a PostgreSQL URL, or the path of a SQLite file with or without `sqlite:` before it. */
export function sqlitePath(database: string): string | undefined {
  return /^postgres(ql)?:/.test(database) ? undefined : database.replace(/^(sqlite|file):(\/\/)?/, '');
}

/** Closing it closes its engine. */
export function createStore(database: string, log: Logger, settings: StoreSettings = {}): Store {
  const path = sqlitePath(database);
  if (path !== undefined && settings.schema) {
    throw new SetupError(
      'database_schema is for PostgreSQL. A SQLite file has no schemas: give Frontdesk a file of its own.',
    );
  }
  const { connect = (url) => postgresEngine(url, log) } = settings;
  const engine = path === undefined ? connect(database) : sqliteEngine(path);
  const store = storeOn(engine, { ...settings, schema: settings.schema ?? schemaInUrl(database) });
  return { ...store, close: () => store.close().then(engine.close) };
}

/** A store that leaves the engine open when it closes. Stores in different schemas can share one engine's pool. */
export function storeOn(engine: Engine, { schema, timeoutMs = 30_000 }: StoreSettings = {}): Store {
  const listeners = new EventEmitter().setMaxListeners(0);
  let stopHearing: (() => void) | undefined;

  function tell(message: string): void {
    const [topic, subject, , oneIsEnough] = JSON.parse(message) as Hint;
    if (!(listeners.emit(topic, subject) && oneIsEnough)) engine.broadcast(message);
  }

  async function hear(message: string): Promise<void> {
    const [topic, subject, from = '', oneIsEnough] = JSON.parse(message) as Hint;
    if (from !== (schema ?? '') || listeners.listenerCount(topic) === 0) return;
    if (!oneIsEnough || (await engine.isChosenFor(`${from} ${topic}`))) listeners.emit(topic, subject);
  }

  const { remember, end, ...transactions } = createTransactions(engine, { schema, timeoutMs }, (messages) => {
    for (const message of messages) tell(message);
  });

  return {
    ...transactions,
    engine,
    // The handle is asked for so that no hint is given outside a transaction.
    hint: (_tx, topic, subject, options) =>
      remember(JSON.stringify([topic, subject, schema ?? '', options?.oneIsEnough ?? false] satisfies Hint)),

    onHint(topic, listener): () => void {
      stopHearing ??= engine.onBroadcast(hear);
      listeners.on(topic, listener);
      return () => listeners.off(topic, listener);
    },

    close(): Promise<void> {
      stopHearing?.();
      return end();
    },
  };
}
