import { activeStates, type Attempt, type Delivery } from "../domain/delivery.js";
import type { ForeignKey } from "./catalog/constraints.js";
import { withKin } from "./catalog/kin.js";
import type { Sql } from "./database.js";
import { attemptIn } from "./deliveries.js";

/** The tables themselves, those that share a foreign key with them, and those that share rows with either. */
export function neighbourhoodOf(sql: Sql, tables: string[], foreignKeys: ForeignKey[]): Promise<string[]> {
  return withKin(sql, [...tables, ...foreignKeys.flatMap(({ parent, child }) => [parent, child])]);
}

/**
 * Moves the attempt to `publishing`, or to `queued` behind the nearest earlier delivery that is still on its way to
 * any of the tables. A replay that has jumped in ahead of a running publish waits for it too.
 */
export async function takeTurn(sql: Sql, delivery: Delivery, tables: string[]): Promise<string | null> {
  const [turn] = await sql.rows<{ behind: string | null }>(
    `update lading._deliveries
     set (behind, state) = (
       select max(id), case when count(*) = 0 then 'publishing' else 'queued' end
       from (select id from lading._deliveries other
             where closed_at is null and not check_only and tables && $3
               and (place < $4 and state = any($5)
                    or place > $4 and state = 'publishing' and _deliveries.state <> 'publishing')
             order by place desc limit 1) nearest
     ), deadline = null
     where ${attemptIn(activeStates)}
     returning behind`,
    [delivery.id, delivery.attempt, tables, delivery.place, activeStates],
  );
  return turn?.behind ?? null;
}

/** Keeps two publishes from ever overlapping in a table. It blocks nothing but Lading. */
export async function lockTables(tx: Sql, tables: string[]): Promise<void> {
  await tx.run("select pg_advisory_xact_lock(hashtextextended('lading ' || name, 0)) from unnest($1::text[]) name", [
    tables.toSorted(),
  ]);
}

export function queuedBehind(sql: Sql, { id }: Attempt): Promise<Attempt[]> {
  return sql.rows("select id, attempt from lading._deliveries where closed_at is null and behind = $1", [id]);
}
