export const pickups = `
-- What a run has to remember and is too large for Temporal's history. It is kept for a day.
create table lading._pickup_runs (
  id text primary key,
  started_at timestamptz not null default now(),
  listed jsonb,
  brief jsonb,
  skipped jsonb
);
create index on lading._pickup_runs (started_at);

-- A hash index, since a path may be longer than a B-tree's entry.
create index on lading._files using hash (path);
`;
