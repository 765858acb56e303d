/** Names that start with an underscore are private. The views are documented, and may only gain columns. */
export const deliveries = `
create table lading._deliveries (
  id text primary key,
  arrival text not null unique,
  place bigint not null unique generated always as identity,
  attempt integer not null default 1,
  state text not null default 'waiting' constraint known_state check (state in (
    'waiting', 'staging', 'queued', 'held', 'publishing', 'published', 'duplicate', 'checked', 'failed', 'cancelled')),
  task_queue text not null,
  origin jsonb not null,
  pickup text,
  check_only boolean not null,
  noticed_at timestamptz not null default now(),
  runtime timestamptz not null,
  start_date timestamptz not null,

  process_type text not null default '',
  manifest jsonb,
  declared bigint,
  feeds jsonb not null default '[]',
  tables text[] not null default '{}',
  targets jsonb,

  started_at timestamptz not null default now(),
  progress_at timestamptz not null default now(),
  extended_until timestamptz,
  deadline timestamptz,
  behind text,
  last_error jsonb,

  outcomes jsonb,
  removed_rows bigint not null default 0,
  fingerprint text,
  doubt jsonb,
  approved jsonb,
  warnings text[] not null default '{}',
  -- From the publish until the whole copy is in its lakes. The staging tables stay for as long.
  owes_copy boolean not null default false,
  error jsonb,
  ended_at timestamptz,
  closed_at timestamptz,

  constraint success_is_counted check (state not in ('published', 'duplicate', 'checked') or outcomes is not null),
  constraint failure_is_explained check (state not in ('failed', 'cancelled', 'held') or error is not null)
);
create index on lading._deliveries (place) where closed_at is null;
create index on lading._deliveries (place) where state = 'failed';
create index on lading._deliveries (place) where owes_copy;
create index on lading._deliveries (fingerprint) where state = 'published';
create index on lading._deliveries (noticed_at);
create index on lading._deliveries (ended_at) where ended_at is not null;

create table lading._files (
  delivery text not null references lading._deliveries on delete cascade,
  index integer not null,
  name text not null,
  path text not null,
  feed text not null,
  size bigint,
  declared bigint,
  sha256 text,
  state text not null default 'waiting' constraint known_state check (state in ('waiting', 'ready', 'planned')),
  seen jsonb,
  seen_at timestamptz,
  waiting_for text,
  actual_sha256 text,
  refused bigint not null default 0,
  primary key (delivery, index)
);

-- The ledger: a chunk turns staged in the same commit as its records.
create table lading._chunks (
  id bigint primary key generated always as identity,
  delivery text not null,
  file integer not null,
  number integer not null,
  plan jsonb not null,
  staged boolean not null default false,
  accepted bigint not null default 0,
  purges bigint not null default 0,
  rejected bigint not null default 0,
  present integer[] not null default '{}',
  lacking integer[] not null default '{}',
  warnings text[] not null default '{}',
  unique (delivery, file, number),
  foreign key (delivery, file) references lading._files on delete cascade
);

-- No foreign key, which would cost a look-up for each reject.
create table lading._rejects (
  delivery text not null,
  file integer not null,
  record bigint not null,
  line bigint,
  "column" text,
  reason text not null,
  text text not null,
  by_table boolean not null default false,
  primary key (delivery, file, record)
);

create table lading._used_tokens (
  origin jsonb not null,
  path text not null,
  version text not null,
  primary key (origin, path)
);

-- Which deliveries have had their say on a table.
create table lading._publishes (
  "table" text not null,
  relation regclass not null,
  place bigint not null,
  delivery text not null,
  replaced boolean not null,
  primary key (place, "table")
);

-- Only a delivery that was overtaken reads these, so they are kept in bulk and unindexed.
create table lading._purged_keys (
  "table" text not null,
  relation regclass not null,
  place bigint not null,
  key text[] not null,
  hashes bytea[] not null
);
alter table lading._purged_keys alter hashes set storage external;
create index on lading._purged_keys (place);

-- Whether Postgres takes the text as a value of the type, and the type's modifier leaves that value as it is.
create function lading._fits(value text, type text, bare_type text) returns boolean language plpgsql strict as $$
declare
  fits boolean;
begin
  execute format('select $1::%s::text = $1::%s::text', type, bare_type) into fits using value;
  return fits;
exception when data_exception or integrity_constraint_violation or syntax_error_or_access_rule_violation then
  return false;
end $$;

create view lading._counted_files as
select f.*, c.*, f.state = 'planned' and c.chunks = c.chunks_staged as staged
from lading._files f,
lateral (
  select coalesce(sum(accepted + rejected), 0)::bigint as read, coalesce(sum(rejected), 0)::bigint as unreadable,
         count(*) as chunks, count(*) filter (where staged) as chunks_staged
  from lading._chunks where delivery = f.delivery and file = f.index
) c;

create view lading.files as
select delivery as delivery_id, index, name, feed, coalesce((seen #>> '{file,size}')::bigint, size) as size,
       actual_sha256 as sha256, declared, read, unreadable + refused as rejected, staged, chunks, chunks_staged,
       waiting_for
from lading._counted_files;

create view lading.receipts as
select d.id, d.place, d.process_type, d.manifest ->> 'path' as manifest,
       coalesce(d.origin ->> 'source', d.origin ->> 'folder') as source, d.pickup, d.check_only, d.tables, d.attempt,
       d.state, d.declared, f.read, o.inserted, o.updated, o.unchanged, o.deleted, o."notFound" as not_found,
       o.superseded, o.suppressed, f.rejected, d.removed_rows, d.warnings,
       d.error ->> 'code' as error_code, d.error ->> 'message' as error_message,
       d.deadline, d.behind, d.noticed_at, d.ended_at
from lading._deliveries d,
lateral (
  select coalesce(sum(read), 0)::bigint as read, coalesce(sum(rejected), 0)::bigint as rejected
  from lading.files where delivery_id = d.id
) f,
jsonb_to_record(coalesce(d.outcomes,
  '{"inserted": 0, "updated": 0, "unchanged": 0, "deleted": 0, "notFound": 0, "superseded": 0, "suppressed": 0}'
)) o (inserted bigint, updated bigint, unchanged bigint, deleted bigint, "notFound" bigint, superseded bigint,
      suppressed bigint);

-- A subquery, since statistics know nothing of a new delivery, and a join would be planned for one file and one reject.
create view lading.rejects as
select delivery as delivery_id, file as file_index,
       (select name from lading._files where delivery = r.delivery and index = r.file) as file,
       record, line, "column", reason, text
from lading._rejects r;
`;
