import { createHash } from "node:crypto";
import type { Attempt, Contents, Origin } from "../domain/delivery.js";
import { findTable } from "./catalog/table.js";
import type { Database, Sql } from "./database.js";

export interface Arrival {
  /** The same key twice is the same arrival. See `arrivalKey`. */
  key: string;
  taskQueue: string;
  origin: Origin;
  pickup?: string;
  checkOnly?: boolean;
  /** When it was scheduled, and the date that its data is about. Both default to now. */
  runtime?: Date;
  startDate?: Date;
}

export function arrivalKey(...identity: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(identity)).digest("hex");
}

export async function knownArrivals(sql: Sql, keys: string[]): Promise<Map<string, string>> {
  const rows = await sql.rows<{ arrival: string; id: string }>(
    "select arrival, id from lading._deliveries where arrival = any($1)",
    [keys],
  );
  return new Map(rows.map(({ arrival, id }) => [arrival, id]));
}

/** Longer and longer IDs, for the day on which two deliveries share the short one. */
function candidateIds(processType: string, key: string): string[] {
  const name = processType.replace(/[^A-Za-z0-9_-]+/g, "_").replace(/^[-_]+/, "") || "delivery";
  const day = new Date().toISOString().slice(0, 10).replaceAll("-", "");
  return [6, 12, 32].map((digits) => `${name.slice(0, 80)}-${day}-${key.slice(0, digits)}`);
}

/** Held until the commit, so that places become visible in their order and no two pickups take one file. */
export async function lockArrivals(tx: Sql): Promise<void> {
  await tx.run("select pg_advisory_xact_lock(hashtextextended('lading arrivals', 0))");
}

/** Gives an arrival its receipt and its place, unless it has them. Call it in a transaction. */
export async function register(tx: Sql, arrival: Arrival, contents: Contents): Promise<{ id: string; isNew: boolean }> {
  await lockArrivals(tx);
  const known = (await knownArrivals(tx, [arrival.key])).get(arrival.key);
  if (known) return { id: known, isNew: false };

  const { key, taskQueue, origin, pickup, checkOnly = false, runtime, startDate } = arrival;
  const { id } = await tx.one<{ id: string }>(
    `insert into lading._deliveries (id, arrival, task_queue, origin, pickup, check_only, runtime, start_date)
     select candidate, $2, $3, $4, $5, $6, coalesce($7, now()), coalesce($8, now())
     from unnest($1::text[]) candidate where not exists (select from lading._deliveries where id = candidate)
     order by length(candidate) limit 1
     returning id`,
    [candidateIds(contents.processType, key), key, taskQueue, origin, pickup, checkOnly, runtime, startDate],
  );
  await storeContents(tx, id, contents);
  return { id, isNew: true };
}

/** Begins the next attempt in the same place. Gives undefined if someone else has already done so. */
export function registerReplay(
  db: Database,
  failed: Attempt,
  contents: Contents,
  key: string | undefined,
): Promise<Attempt | undefined> {
  return db.transaction(async (tx) => {
    await lockArrivals(tx);
    const [next] = await tx.rows<Attempt>(
      `update lading._deliveries
       set attempt = attempt + 1, arrival = coalesce($3, arrival), state = 'waiting', targets = null,
           started_at = now(), progress_at = now(), extended_until = null, outcomes = null, removed_rows = 0,
           doubt = null, approved = null, warnings = '{}', last_error = null, ended_at = null, closed_at = null
       where id = $1 and attempt = $2 and state in ('failed', 'cancelled')
       returning id, attempt`,
      [failed.id, failed.attempt, key],
    );
    if (!next) return undefined;
    await tx.run("delete from lading._files where delivery = $1", [failed.id]);
    await tx.run("delete from lading._rejects where delivery = $1", [failed.id]);
    await storeContents(tx, failed.id, contents);
    return next;
  });
}

async function storeContents(tx: Sql, id: string, contents: Contents): Promise<void> {
  const { processType, manifest, declared, feeds, files, refusal } = contents;
  const tables = new Set<string | undefined>();
  for (const feed of feeds) tables.add(await findTable(tx, feed.table));
  await tx.run(
    `with delivery as (
       update lading._deliveries
       set process_type = $2, manifest = $3, declared = $4, feeds = $5, tables = array_remove($6::text[], null),
           error = $7, state = case when $7::jsonb is null then state else 'failed' end,
           ended_at = case when $7::jsonb is not null then now() end
       where id = $1
     )
     insert into lading._files (delivery, index, name, path, feed, size, declared, sha256, state, seen, seen_at)
     select $1, index, name, path, feed, size, declared, sha256,
            case when chosen is null then 'waiting' else 'ready' end,
            case when chosen is not null then jsonb_build_object('file', chosen, 'tokens', '[]'::jsonb) end, now()
     from jsonb_to_recordset($8)
       f (index integer, name text, path text, feed text, size bigint, declared bigint, sha256 text, chosen jsonb)`,
    [
      id,
      processType,
      manifest,
      declared,
      JSON.stringify(feeds),
      [...tables],
      refusal && { code: refusal.code, message: refusal.message },
      JSON.stringify(files.map((file, index) => ({ ...file, index }))),
    ],
  );
}
