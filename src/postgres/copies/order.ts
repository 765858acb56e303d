import type { Attempt } from "../../domain/delivery.js";
import type { Sql } from "../database.js";

// Whoever ingests a lake applies its manifests as they appear, so they have to appear in the order of their publishes.

/** Gives the nearest delivery that was published to any of the tables earlier and is still being copied. */
export async function takeCopyTurn(sql: Sql, { id }: Attempt, tables: string[]): Promise<string | null> {
  const { behind } = await sql.one<{ behind: string | null }>(
    `update lading._deliveries own
     set behind = (select id from lading._deliveries
                   where owes_copy and closed_at is null and tables && $2 and ended_at < own.ended_at
                   order by ended_at desc limit 1)
     where id = $1 returning behind`,
    [id, tables],
  );
  return behind;
}

/** Gives a delivery that was published to any of the tables later, and whose manifest is in the lake already. */
export async function overtakerIn(
  sql: Sql,
  { id }: Attempt,
  tables: string[],
  lake: string,
): Promise<string | undefined> {
  const [overtaker] = await sql.rows<{ id: string }>(
    `select id from lading._deliveries later
     where ended_at > (select ended_at from lading._deliveries where id = $1) and tables && $2
       and exists (select from lading._copies where delivery = later.id and lake = $3 and manifest is not null)
     order by ended_at limit 1`,
    [id, tables, lake],
  );
  return overtaker?.id;
}
