import type { Attempt, DeliveryFile, Sighting } from "../domain/delivery.js";
import { attemptIn, isoTime, keepOpen, type StoredDelivery } from "./deliveries.js";
import type { Database, Sql } from "./database.js";
import { discardStaged } from "./staging.js";

export function loadFiles(sql: Sql, { id }: Attempt, indexes?: number[]): Promise<DeliveryFile[]> {
  return sql.rows(
    `select f.index, f.name, f.path, f.feed, f.size, f.declared, f.sha256, f.seen, f.waiting_for as "waitingFor",
            case when v.staged then 'staged' else f.state end as state, f.actual_sha256 as "actualSha256",
            (extract(epoch from now() - f.seen_at) * 1000)::bigint as "seenFor",
            v.read, v.rejected - f.refused as unreadable
     from lading._files f join lading.files v on v.delivery_id = f.delivery and v.index = f.index
     where f.delivery = $1 and ($2::integer[] is null or f.index = any($2))
     order by f.index`,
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
       set seen = u.seen, state = u.state, waiting_for = u."waitingFor", actual_sha256 = null, refused = 0,
           seen_at = case when f.seen = u.seen then f.seen_at else now() end
       from jsonb_to_recordset($2) u (index integer, seen jsonb, state text, "waitingFor" text)
       where f.delivery = $1 and f.index = u.index`,
      [delivery.id, JSON.stringify(updates)],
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
