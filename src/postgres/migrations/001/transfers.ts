export const transfers = `
create table lading._transfers (
  id text primary key,
  place bigint not null unique generated always as identity,
  transfer_id text,
  task_queue text not null,
  settings jsonb not null,
  source text not null generated always as (settings ->> 'source') stored,
  properties jsonb,
  target text,
  expires_at timestamptz,
  state text not null default 'waiting'
    constraint known_state check (state in ('waiting', 'queued', 'joining', 'joined', 'failed', 'cancelled')),
  -- Pieces have come that its workflow has not looked at. Only the first of them signals.
  has_news boolean not null default false,
  behind text,
  build jsonb,
  placed boolean not null default false,
  warnings text[] not null default '{}',
  error jsonb,
  last_error jsonb,
  noticed_at timestamptz not null default now(),
  ended_at timestamptz,
  closed_at timestamptz,

  constraint success_is_built check (state <> 'joined' or build is not null),
  constraint failure_is_explained check (state not in ('failed', 'cancelled') or error is not null)
);
create unique index one_transfer_joins_a_target on lading._transfers (task_queue, source, target) where state = 'joining';
create index on lading._transfers (place) where closed_at is null;
create index on lading._transfers (transfer_id);

-- One row for each version of a properties file, so that none is taken or reported twice.
create table lading._pieces (
  arrival text primary key,
  place bigint not null generated always as identity,
  transfer text not null references lading._transfers on delete cascade,
  number integer,
  body jsonb,
  properties_file jsonb not null,
  state text not null constraint known_state check (state in ('received', 'lost', 'refused', 'released')),
  checksum text,

  constraint piece_is_whole check (state = 'refused' or number is not null and body is not null)
);
create index on lading._pieces (transfer, number);

create view lading.transfers as
select t.id, t.place, t.transfer_id, t.settings ->> 'name' as transfer, t.source,
       t.properties ->> 'SourceName' as source_name, t.target, t.properties ->> 'TargetMode' as target_mode, t.state,
       (t.properties ->> 'TotalPieces')::integer as total_pieces,
       array(select distinct number from lading._pieces
             where transfer = t.id and state in ('received', 'released') order by number) as pieces,
       case when t.state = 'joined' then (t.build #>> '{file,size}')::bigint end as size,
       t.warnings, t.error ->> 'code' as error_code, t.error ->> 'message' as error_message, t.behind,
       t.expires_at, t.noticed_at, t.ended_at
from lading._transfers t;
`;
