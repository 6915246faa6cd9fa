import type { Compilable, CompiledQuery, Insertable } from 'kysely';
import type { Reader, Transaction } from './engine.ts';
import type { Tables } from './tables/index.ts';

/** Stands for one of a prepared query's values while the query is built. */
class Blank {
  readonly name: string;

  constructor(name: string) {
    this.name = name;
  }
}

const BLANKS = new Proxy({}, { get: (_, name: string) => new Blank(name) });

/**
 * For the few queries that run on every call or delivery, where Kysely takes longer to build one than SQLite to run it.
 * `build` runs once for each engine and gets blanks, so it may only place its values, never look at them.
 */
export function prepared<Values extends object, Row>(
  build: (db: Transaction, values: Values) => Compilable<Row>,
): (db: Reader, values: Values) => Promise<Row[]> {
  const compiledFor = new Map<unknown, CompiledQuery<Row>>();

  return (reader, values) => {
    const db = reader as Transaction;
    const engine = db.getExecutor().adapter.constructor;
    let compiled = compiledFor.get(engine);
    if (!compiled) {
      compiled = build(db, BLANKS as Values).compile();
      compiledFor.set(engine, compiled);
    }
    const parameters = compiled.parameters.map((parameter) =>
      parameter instanceof Blank ? (values[parameter.name as keyof Values] ?? null) : parameter,
    );
    const { sql, query, queryId } = compiled;
    return db.executeQuery<Row>({ sql, query, queryId, parameters }).then(({ rows }) => rows);
  };
}

/** Inserts one row with these columns. One that is left out of a row is null. */
export function preparedInsert<Table extends keyof Tables>(
  table: Table,
  columns: readonly (keyof Tables[Table] & string)[],
): (tx: Transaction, row: Insertable<Tables[Table]>) => Promise<unknown> {
  const blanks = Object.fromEntries(columns.map((name) => [name, new Blank(name)]));
  return prepared((db) => db.insertInto(table).values(blanks as never));
}
