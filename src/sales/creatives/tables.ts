import type { SellerMigrations } from '../../index.ts';
import type { CreativeStatus } from './creative.ts';

export interface CreativeTables {
  /** One row for each account, which whoever changes its creatives or assignments locks first. */
  sales_libraries: { account_id: string };
  /** `id` is ours and `creative_id` the buyer's. `content` is JSON, and `digest` is of that. */
  sales_creatives: {
    id: string;
    account_id: string;
    creative_id: string;
    sandbox: number;
    name: string;
    folded_name: string;
    tags: string;
    content: string;
    digest: string;
    status: CreativeStatus;
    previous_status: CreativeStatus | null;
    reason: string | null;
    created_at: number;
    updated_at: number;
  };
  /** What a creative can be found by: digests of its tags, format and types of asset. */
  sales_creative_labels: { id: string; label: string };
  /** `problem` says why it cannot run there. `live` is 0 once the package has ended. */
  sales_assignments: {
    account_id: string;
    media_buy_id: string;
    package_id: string;
    creative_id: string;
    weight: number | null;
    problem: string | null;
    live: number;
    assigned_at: number;
  };
  /** For each buy: what the ad server has accepted, and the write that it has yet to answer. Both are JSON. */
  sales_sent_creatives: {
    account_id: string;
    media_buy_id: string;
    accepted: string;
    key: string | null;
    write: string | null;
  };
  /** Where each principal wants a buy's impairments sent. `push` is sealed. */
  sales_pushes: { account_id: string; media_buy_id: string; principal_id: string; push: string };
  /** The open ones, as AdCP shows them. */
  sales_impairments: { account_id: string; media_buy_id: string; creative_id: string; impairment: string };
}

/** @internal */
declare module '../../index.ts' {
  interface Tables extends CreativeTables {}
}

export const creativeMigrations: SellerMigrations = {
  creatives: [
    'create table sales_libraries (account_id text primary key)',
    `create table sales_creatives (
      id text primary key, account_id text not null, creative_id text not null, sandbox integer not null,
      name text not null, folded_name text not null, tags text not null, digest text not null,
      status text not null, previous_status text, reason text, created_at bigint not null, updated_at bigint not null,
      content text not null, unique (account_id, creative_id))`,
    'create index sales_creatives_of_account on sales_creatives (account_id, created_at, id, status)',
    'create index sales_creatives_by_status on sales_creatives (sandbox, status, id)',
    'create index sales_creatives_by_id on sales_creatives (creative_id)',
    'create table sales_creative_labels (id text not null, label text not null, primary key (id, label))',
    `create table sales_assignments (
      account_id text not null, media_buy_id text not null, package_id text not null, creative_id text not null,
      weight double precision, problem text, live integer not null, assigned_at bigint not null,
      primary key (account_id, media_buy_id, package_id, creative_id))`,
    'create index sales_assignments_of_creative on sales_assignments (account_id, creative_id, live)',
    `create table sales_sent_creatives (
      account_id text not null, media_buy_id text not null, accepted text not null, key text unique, write text,
      primary key (account_id, media_buy_id))`,
    `create table sales_impairments (
      account_id text not null, media_buy_id text not null, creative_id text not null, impairment text not null,
      primary key (account_id, media_buy_id, creative_id))`,
  ],
  pushes: [
    `create table sales_pushes (
      account_id text not null, media_buy_id text not null, principal_id text not null, push text not null,
      primary key (account_id, media_buy_id, principal_id))`,
  ],
};
