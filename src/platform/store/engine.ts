import type { CompiledQuery, Dialect, Kysely, QueryResult } from 'kysely';
import type { Tables } from './tables.ts';

/** A connection inside a transaction. `.forUpdate()` and `.skipLocked()` work on both engines. */
export type Transaction = Kysely<Tables>;

/** Either the store's committed state or a transaction: what a function takes when it only reads. */
export type Reader = Pick<Transaction, 'selectFrom' | 'selectNoFrom' | 'with'>;

/** What a function takes when it writes with one statement, which needs no transaction around it. */
export type Writer = Pick<Transaction, 'insertInto' | 'updateTable' | 'deleteFrom'>;

export interface Statement extends Pick<CompiledQuery, 'sql' | 'parameters'> {
  /** It is quick and comes often, so it is worth keeping parsed, and others may wait in line behind it. */
  readonly isReused?: boolean | undefined;
}

export type RunQuery = <Row>(query: CompiledQuery) => Promise<QueryResult<Row>>;

/** How an engine's SQL is written. */
export type Grammar = Omit<Dialect, 'createDriver'>;

export interface TransactionTerms {
  readonly schema: string | undefined;
  /** The caller sees to it that `work` ends by then. The engine sees to what the caller cannot reach. */
  readonly timeoutMs: number;
  /** It changes tables: it takes as long as it takes, and keeps every other such transaction waiting. */
  readonly migrates: boolean;
}

/** All that differs between SQLite and PostgreSQL. It holds the connections, which several stores may share. */
export interface Engine {
  readonly name: 'sqlite' | 'postgres';
  readonly grammar: Grammar;
  /** Committed state. */
  read<Row>(query: CompiledQuery, schema: string | undefined): Promise<QueryResult<Row>>;
  /** Commits one statement, perhaps together with others. */
  write<Row>(query: CompiledQuery, terms: Omit<TransactionTerms, 'migrates'>): Promise<QueryResult<Row>>;
  /** `work` may run again after a deadlock or a migration. Its statements run in the order given, and none may follow its end. */
  transaction<Result>(work: (run: RunQuery) => Promise<Result>, terms: TransactionTerms): Promise<Result>;
  /** Tells other replicas, if the engine can. Nothing may rely on it arriving. */
  broadcast(message: string): void;
  /** Returns the function that stops listening. */
  onBroadcast(listener: (message: string) => void): () => void;
  /** Whether this is the one replica, of those that ask, that acts on broadcasts of this name for the next seconds. */
  isChosenFor(name: string): Promise<boolean>;
  /** Fails whatever still waits for the database. */
  close(): Promise<void>;
}
