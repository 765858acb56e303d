import type { Attempt, DeliveryFile, Sighting } from "../domain/delivery.js";
import { attemptIn, isoTime, keepOpen, type StoredDelivery } from "./deliveries.js";
import type { Database, Sql } from "./database.js";
import { lookup } from "./lookup.js";
import { discardStaged } from "./staging.js";

export function loadFiles(sql: Sql, { id }: Attempt, indexes?: number[]): Promise<DeliveryFile[]> {
  return sql.rows(
    `select index, name, path, feed, size, declared, sha256, seen, waiting_for as "waitingFor",
            case when staged then 'staged' else state end as state, actual_sha256 as "actualSha256",
            (extract(epoch from now() - seen_at) * 1000)::bigint as "seenFor", read, unreadable
     from lading._counted_files where delivery = $1 and ($2::integer[] is null or index = any($2))
     order by index`,
    [id, indexes],
  );
}

export interface FileUpdate {
  index: number;
  seen: Sighting | null;
  state: "waiting" | "ready";
  waitingFor: string | null;
}

/** Records what the source holds now. Whatever was staged from these files before is discarded. */
export async function updateFiles(db: Database, delivery: StoredDelivery, updates: FileUpdate[]): Promise<void> {
  if (updates.length === 0) return;
  await db.transaction(async (tx) => {
    if (!(await keepOpen(tx, delivery, "no key update"))) return;
    await discardStaged(
      tx,
      delivery,
      updates.map(({ index }) => index),
    );
    await tx.run(
      `with progress as (update lading._deliveries set progress_at = now() where id = $1)
       update lading._files f
       set actual_sha256 = null, refused = 0, (seen, state, waiting_for, seen_at) = (
             select u.*, case when f.seen = u.seen then f.seen_at else now() end
             from jsonb_to_record($3::jsonb -> f.index::text) u (seen jsonb, state text, "waitingFor" text))
       where delivery = $1 and index = any($2)`,
      [delivery.id, ...lookup(updates, "index")],
    );
  });
}

export interface Deadline {
  at: string;
  remaining: number;
}

/** Shows the attempt as waiting or staging. With a timeout, its deadline runs from the last sign of progress. */
export async function markProgress(
  sql: Sql,
  { id, attempt }: Attempt,
  state: "waiting" | "staging",
  timeout: number | null,
): Promise<Deadline | undefined> {
  const [deadline] = await sql.rows<Deadline | { at: null }>(
    `update lading._deliveries
     set state = $3, behind = null, deadline = case when $4::bigint is not null
           then greatest(progress_at + $4 * interval '1 ms', extended_until) end
     where ${attemptIn(["waiting", "staging", "queued", "publishing"])}
     returning ${isoTime("deadline")} as at, ceil(extract(epoch from deadline - now()) * 1000)::bigint as remaining`,
    [id, attempt, state, timeout],
  );
  return deadline?.at ? deadline : undefined;
}
