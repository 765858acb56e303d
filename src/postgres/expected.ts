import type { Sql } from "./database.js";

/** Whether a delivery with files of the feed has been noticed since then, whatever became of it. */
export async function hasArrived(sql: Sql, taskQueue: string, feed: string, since: Date): Promise<boolean> {
  const arrived = await sql.rows(
    `select from lading._deliveries
     where task_queue = $1 and noticed_at > $3 and not check_only
       and (process_type = $2 or feeds @> jsonb_build_array(jsonb_build_object('name', $2::text)))
     limit 1`,
    [taskQueue, feed, since],
  );
  return arrived.length > 0;
}
