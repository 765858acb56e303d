import { incompleteCopy } from "../../domain/copy.js";
import type { Attempt } from "../../domain/delivery.js";
import type { Sql } from "../database.js";
import { findDeliveries, type StoredDelivery } from "../deliveries.js";

export async function setOwesCopy(sql: Sql, { id }: Attempt, owesCopy: boolean): Promise<void> {
  await sql.run("update lading._deliveries set owes_copy = $2 where id = $1", [id, owesCopy]);
}

/** Gives false unless the delivery has given up on its copy. */
export async function reopenForCopy(sql: Sql, { id }: Attempt): Promise<boolean> {
  const reopened = await sql.run(
    `update lading._deliveries
     set closed_at = null, started_at = now(),
         warnings = array(select warning from unnest(warnings) warning where not starts_with(warning, $2))
     where id = $1 and owes_copy and closed_at is not null`,
    [id, incompleteCopy],
  );
  return reopened > 0;
}

/** Those whose copy has waited for a replay for this long. */
export function abandonedCopies(sql: Sql, taskQueue: string, waitedFor: number): Promise<StoredDelivery[]> {
  return findDeliveries(sql, "owes_copy and task_queue = $1 and closed_at < now() - $2 * interval '1 ms'", [
    taskQueue,
    waitedFor,
  ]);
}
