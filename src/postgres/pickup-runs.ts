import type { PickupInBrief, Skipped } from "../domain/pickup-run.js";
import type { StoredFile } from "../domain/stored-file.js";
import type { Sql } from "./database.js";

export interface StoredPickupRun {
  /** The new files of its first listing. */
  listed: StoredFile[];
  /** Null until it has taken its files. */
  brief: PickupInBrief | null;
  skipped: Skipped[];
}

/** Safe to repeat. It also forgets the runs of more than a day ago. */
export async function beginPickupRun(sql: Sql, runId: string): Promise<void> {
  await sql.run(
    `with forgotten as (
       delete from lading._pickup_runs where id in (
         select id from lading._pickup_runs where started_at < now() - interval '1 day' and id <> $1
         for update skip locked)
     )
     insert into lading._pickup_runs (id) values ($1) on conflict do nothing`,
    [runId],
  );
}

export function loadPickupRun(sql: Sql, runId: string): Promise<StoredPickupRun> {
  return sql.one(
    `select coalesce(listed, '[]') as listed, brief, coalesce(skipped, '[]') as skipped
     from (select) always_one_row left join lading._pickup_runs on id = $1`,
    [runId],
  );
}

export async function storeListing(sql: Sql, runId: string, listed: StoredFile[]): Promise<void> {
  await sql.run("update lading._pickup_runs set listed = $2 where id = $1 and brief is null", [
    runId,
    JSON.stringify(listed),
  ]);
}

export async function endPickupRun(sql: Sql, runId: string, brief: PickupInBrief, skipped: Skipped[]): Promise<void> {
  await sql.run(
    `insert into lading._pickup_runs (id, brief, skipped) values ($1, $2, $3)
     on conflict (id) do update set listed = null, brief = $2, skipped = $3`,
    [runId, brief, JSON.stringify(skipped)],
  );
}
