import { openStates, type Delivery } from "../domain/delivery.js";
import { positionsPerFile } from "../domain/position.js";
import { targetsOf, type Target } from "./catalog/target.js";
import { evict, type Database, type Sql } from "./database.js";
import { attemptIn, type StoredDelivery } from "./deliveries.js";

type Staged = Pick<Delivery, "place" | "attempt">;

/** An attempt has one for each target. Its columns `c0`, `c1` and so on stand for the table's, whatever their names. */
export function stagingTable({ place, attempt }: Staged, targetIndex: number): string {
  return `lading._staged_${place}_${attempt}_${targetIndex}`;
}

/** How an attempt's transactions show in pg_stat_activity. */
export function sessionLabel({ place, attempt }: Staged, work: string): string {
  return `lading ${place}.${attempt} ${work}`;
}

export function stagingColumns(target: Target, typeOf: (index: number) => string): string {
  const values = target.table.columns.map((_, index) => `c${index} ${typeOf(index)}`);
  return ["position bigint not null", "line bigint", "purges boolean", "lacks varbit", ...values].join(", ");
}

/**
 * Checks the feeds against their tables, and makes the staging tables.
 *
 * @param mustLast Whether records are needed after the commit, when a crash could no longer be mended by staging again.
 */
export function prepareStaging(db: Database, delivery: StoredDelivery, mustLast: boolean): Promise<Target[]> {
  return db.transaction(async (tx) => {
    const targets = await targetsOf(tx, delivery.feeds);
    const claimed = await tx.run(
      `update lading._deliveries set targets = $3, tables = $4 where ${attemptIn(openStates)} and targets is null`,
      [delivery.id, delivery.attempt, JSON.stringify(targets), targets.map((target) => target.table.name)],
    );
    if (claimed === 0) return targets;
    for (const [index, target] of targets.entries()) {
      const { columns } = target.table;
      await tx.run(
        `create ${mustLast ? "" : "unlogged"} table ${stagingTable(delivery, index)}
         (${stagingColumns(target, (at) => columns[at]!.baseType + columns[at]!.collation)})
         with (autovacuum_enabled = false)`,
      );
    }
    return targets;
  });
}

export async function discardStaged(tx: Sql, delivery: StoredDelivery, files: number[]): Promise<void> {
  const chunks = await tx.run("delete from lading._chunks where delivery = $1 and file = any($2)", [
    delivery.id,
    files,
  ]);
  if (chunks === 0) return;
  await tx.run("delete from lading._rejects where delivery = $1 and file = any($2)", [delivery.id, files]);
  for (const index of (delivery.targets ?? []).keys()) {
    await tx.run(`delete from ${stagingTable(delivery, index)} where position / ${positionsPerFile} = any($1)`, [
      files,
    ]);
  }
}

/** Call it once the attempt has ended. */
export async function dropStaging(db: Database, delivery: StoredDelivery): Promise<void> {
  if (!delivery.targets?.length) return;
  const tables = delivery.targets.map((_, index) => stagingTable(delivery, index));
  await db.transaction(async (tx) => {
    await evict(tx, sessionLabel(delivery, "%"));
    await tx.run(`drop table if exists ${tables.join(", ")}`);
  });
}
