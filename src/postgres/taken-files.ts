import type { Delivery } from "../domain/delivery.js";
import type { Pickup } from "../domain/settings.js";
import type { StoredFile } from "../domain/stored-file.js";
import type { Sql } from "./database.js";

/**
 * The paths of those files that a delivery of the pickup's feed has taken, in whatever state it is: a failed or
 * cancelled one keeps its files for a replay. One that is still reading has the path in any version, since it follows a
 * file that changes. Without `skipDuplicates`, only deliveries that overlap the run count.
 */
export async function takenPaths(
  sql: Sql,
  { source, feed, skipDuplicates }: Pickup,
  runId: string,
  files: StoredFile[],
): Promise<Set<string>> {
  const rows = await sql.rows<{ path: string }>(
    `select f.path
     from unnest($1::text[], $2::float8[]) found (path, modified_at)
     join lading._files f on f.path = found.path and f.feed = $4
     join lading._deliveries d on d.id = f.delivery and d.origin ->> 'source' = $3 and not d.check_only
     where (d.state in ('waiting', 'staging') or (f.seen #>> '{file,modifiedAt}')::float8 = found.modified_at)
       and ($5 or d.closed_at is null or d.closed_at > (select started_at from lading._pickup_runs where id = $6))`,
    [files.map(({ path }) => path), files.map(({ modifiedAt }) => modifiedAt), source, feed, skipDuplicates, runId],
  );
  return new Set(rows.map(({ path }) => path));
}

/** Those of the paths that a delivery of the pickup's feed has had, in any version. */
export async function pathsEverTaken(sql: Sql, { source, feed }: Pickup, paths: string[]): Promise<Set<string>> {
  const rows = await sql.rows<{ path: string }>(
    `select f.path from lading._files f join lading._deliveries d on d.id = f.delivery
     where f.path = any($1) and d.origin ->> 'source' = $2 and f.feed = $3 and not d.check_only`,
    [paths, source, feed],
  );
  return new Set(rows.map(({ path }) => path));
}

/** The paths of a delivery's files, without those that the sender has mended and a later pickup run has taken. */
export async function pathsLeftTo(sql: Sql, { id, place, origin }: Delivery): Promise<string[]> {
  const rows = await sql.rows<{ path: string }>(
    `select path from lading._files own
     where delivery = $1 and not exists (
       select from lading._files f join lading._deliveries d on d.id = f.delivery
       where f.path = own.path and f.feed = own.feed and d.place > $2 and d.origin = $3 and d.pickup is not null)
     order by index`,
    [id, place, origin],
  );
  return rows.map(({ path }) => path);
}

/** For each of a delivery's paths that a later one has published, the ID of that one. */
export async function laterPublishers(sql: Sql, { id, place, origin }: Delivery): Promise<Map<string, string>> {
  const rows = await sql.rows<{ path: string; publisher: string | null }>(
    `select path, (select max(d.id) from lading._files f join lading._deliveries d on d.id = f.delivery
                   where f.path = own.path and d.place > $2 and d.origin = $3 and d.state in ('published', 'duplicate')
                  ) as publisher
     from lading._files own where delivery = $1`,
    [id, place, origin],
  );
  return new Map(rows.flatMap(({ path, publisher }) => (publisher ? [[path, publisher]] : [])));
}
