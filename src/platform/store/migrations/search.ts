// The indexes that text-index.ts reads. The database keeps them up itself, so they miss no row, whoever writes it.

/** A longer text is not cut up. It is a candidate for every search. */
const MAX_BYTES = 8192;

const TEXTS = [
  { table: 'tasks', key: 'handle', column: 'search', stride: 4, owner: 'principal_id' },
  { table: 'principals', key: 'id', column: 'name', stride: 1 },
  { table: 'accounts', key: 'id', column: 'profile', stride: 1 },
];

const BY_IDENTIFIER = [
  'create index subscribers_by_id on subscribers (subscriber_id, principal_id)',
  'create index destination_generations_by_id on destination_generations (destination_id)',
  'create index destination_generations_by_operator on destination_generations (operator_id)',
];

/** FTS5 knows a row by a number. A table's own rowid will not do: a vacuum or a restore may change it. */
function onSqlite({ table, key, column, stride, owner }: (typeof TEXTS)[number]): string[] {
  const [numbers, index] = [`${table}_numbers`, `${table}_pieces`];
  const numberOf = (row: string): string => `(select number from ${numbers} where key = ${row}.${key})`;
  const piecesOf = (row: string): string => `'o' || hex(${owner ? `${row}.${owner}` : "''"}) || ' ' ||
    case when length(cast(${row}.${column} as blob)) > ${MAX_BYTES} then 'long' else (
      with recursive rest (bytes) as (
        select cast(lower(${row}.${column}) as blob)
        union all select substr(bytes, ${1 + stride}) from rest where length(bytes) >= ${3 + stride}
      ) select group_concat(hex(substr(bytes, 1, 4)), ' ') from rest
    ) end`;
  const add = `insert into ${index} (rowid, pieces) values (${numberOf('new')}, ${piecesOf('new')})`;
  const remove = `delete from ${index} where rowid = ${numberOf('old')}`;
  return [
    `create table ${numbers} (number integer primary key, key text not null unique) strict`,
    `create virtual table ${index} using fts5 (pieces, content = '', contentless_delete = 1, detail = none)`,
    `insert into ${numbers} (key) select ${key} from ${table} order by rowid`,
    `insert into ${index} (rowid, pieces)
      select number, ${piecesOf(table)} from ${numbers} cross join ${table} on ${table}.${key} = ${numbers}.key`,
    `create trigger ${table}_added after insert on ${table}
      begin insert into ${numbers} (key) values (new.${key}); ${add}; end`,
    `create trigger ${table}_reworded after update of ${column} on ${table} when new.${column} <> old.${column}
      begin ${remove}; ${add}; end`,
    `create trigger ${table}_removed after delete on ${table}
      begin ${remove}; delete from ${numbers} where key = old.${key}; end`,
  ];
}

/** Its cost keeps the planner on the index. It is not `parallel safe`: workers take longer to start than a search. */
const PIECES_OF = `
create function pieces_of(source text, stride integer, owner text) returns tsvector
language plpgsql immutable cost 1000 as $$
declare
  bytes bytea := convert_to(lower(source collate "C"), 'UTF8');
  pieces text[] := array['o' || encode(convert_to(owner, 'UTF8'), 'hex')];
begin
  if length(bytes) > ${MAX_BYTES} then return array_to_tsvector(pieces || 'long'::text); end if;
  for place in 1 .. length(bytes) - 2 by stride loop
    pieces := pieces || encode(substr(bytes, place, 4), 'hex');
  end loop;
  return array_to_tsvector(pieces);
end $$`;

/** With `fastupdate`, every search would read through a list of the latest changes. */
function onPostgres({ table, column, stride, owner = "''" }: (typeof TEXTS)[number]): string {
  const pieces = `pieces_of(${column}, ${stride}, ${owner})`;
  return `create index ${table}_pieces on ${table} using gin (${pieces}) with (fastupdate = off)`;
}

export const search = {
  sqlite: [...TEXTS.flatMap(onSqlite), ...BY_IDENTIFIER, 'create index identities_by_subject on identities (subject)'],
  postgres: [
    PIECES_OF,
    ...TEXTS.map(onPostgres),
    ...BY_IDENTIFIER,
    // A subject can be too long for a B-tree.
    'create index identities_by_subject on identities using hash (subject)',
  ],
};
