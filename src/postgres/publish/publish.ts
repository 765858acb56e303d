import { isDeepStrictEqual } from "node:util";
import { activeStates, type DeliveryFile } from "../../domain/delivery.js";
import { LadingError } from "../../domain/errors.js";
import { reconcile } from "../../domain/reconcile.js";
import type { ForeignKey } from "../catalog/constraints.js";
import { describeTable } from "../catalog/table.js";
import { keepForCopies } from "../copies/keep.js";
import type { Database, Sql, Transaction } from "../database.js";
import { addWarnings, attemptIn, type StoredDelivery } from "../deliveries.js";
import { loadFiles } from "../files.js";
import { lockTables } from "../order.js";
import { sessionLabel } from "../staging.js";
import { useUpTokens } from "../tokens.js";
import { analyzeStaged } from "./classify.js";
import { findOriginal, fingerprintOf, recordPublish } from "./history.js";
import { loadsOf, parentsFirst, type Load } from "./load.js";
import { rememberPurgedKeys } from "./purged-keys.js";
import { settle, type Settled } from "./settle.js";
import { forgetRefusals } from "./vet.js";

/** Rolls back a publish whose attempt was cancelled meanwhile, or was published by another activity attempt. */
class Ended extends Error {}

/** The most memory that one join or sort of a publish may take before it spills to disk. */
const workMemory = "256MB";

/**
 * The publishing transaction: the tables and the receipt change in one commit, or neither does. The receipt tells how
 * it went. If it is still active, a file is not staged after all.
 */
export async function publish(
  db: Database,
  delivery: StoredDelivery,
  foreignKeys: ForeignKey[],
  signal: AbortSignal,
): Promise<"records-lost" | undefined> {
  const work = async (tx: Transaction): Promise<"records-lost" | undefined> => {
    if (!delivery.checkOnly) await lockTables(tx, tablesOf(delivery));
    const stillActive = await tx.rows(`select from lading._deliveries where ${attemptIn(activeStates)}`, [
      delivery.id,
      delivery.attempt,
    ]);
    if (stillActive.length === 0) throw new Ended();
    await tx.run(
      `set local work_mem = '${workMemory}'; set local maintenance_work_mem = '${workMemory}';
       set local default_statistics_target = 10; set local enable_parallel_hash = off`,
    );

    const files = await loadFiles(tx, delivery);
    if (files.some((file) => file.state !== "staged")) return undefined;
    reconcile(delivery, files);
    const loads = parentsFirst(await loadsOf(tx, delivery, files), foreignKeys);
    for (const load of loads) {
      await requireSameColumns(tx, delivery, load);
      await analyzeStaged(tx, load);
    }

    await forgetRefusals(tx, delivery);
    const fingerprint = fingerprintOf(loads);
    const settled = await settle(tx, delivery, loads, foreignKeys, await findOriginal(tx, fingerprint));
    if (!settled) return "records-lost";
    await remember(tx, delivery, files, settled);
    await writeReceipt(tx, delivery, settled, fingerprint);
    return undefined;
  };
  try {
    return await db.transaction(work, { label: sessionLabel(delivery, "publish"), signal });
  } catch (error) {
    if (error instanceof Ended) return undefined;
    throw error;
  }
}

export function tablesOf({ targets }: StoredDelivery): string[] {
  return (targets ?? []).map((target) => target.table.name);
}

/** Values were checked against the columns as they were then. The lock keeps them so until the commit. */
async function requireSameColumns(tx: Sql, { id }: StoredDelivery, { table }: Load): Promise<void> {
  await tx.run(`lock table ${table.name} in access share mode`);
  const shape = ({ columns }: typeof table): unknown => columns.map(({ name, baseType }) => [name, baseType]);
  if (isDeepStrictEqual(shape(await describeTable(tx, table.name)), shape(table))) return;
  throw new LadingError(
    "table-refused",
    `The columns of ${table.name} changed after staging.`,
    `Run: lading replay ${id}`,
  );
}

/** What later deliveries need to know about this one. */
async function remember(tx: Sql, delivery: StoredDelivery, files: DeliveryFile[], settled: Settled): Promise<void> {
  const { state } = settled.verdict;
  if (state !== "published" && state !== "duplicate") return;
  const tokens = files.flatMap((file) => file.seen!.tokens);
  await useUpTokens(tx, delivery.origin, tokens);
  for (const table of settled.tables) {
    await rememberPurgedKeys(tx, delivery, table);
    if (state !== "published") continue;
    await recordPublish(tx, delivery, table);
    await keepForCopies(tx, delivery, table);
  }
}

async function writeReceipt(
  tx: Sql,
  delivery: StoredDelivery,
  { verdict }: Settled,
  fingerprint: string | null,
): Promise<void> {
  const { state, counts, removedRows, holds, error, warnings } = verdict;
  // A refused delivery did none of what was counted. A check exists to show it.
  const shown = state !== "failed" || delivery.checkOnly;
  const written = await tx.run(
    `update lading._deliveries
     set state = $3, outcomes = $4, removed_rows = $5, doubt = $6, error = $7, fingerprint = $8, last_error = null,
         behind = null, deadline = null, ended_at = case when $3 <> 'held' then clock_timestamp() end
     where ${attemptIn(activeStates)}`,
    [
      delivery.id,
      delivery.attempt,
      state,
      shown ? counts : null,
      shown ? removedRows : 0,
      { holds, counts, removedRows },
      error,
      fingerprint,
    ],
  );
  if (written === 0) throw new Ended();
  await addWarnings(tx, delivery, warnings);
  await tx.run(
    `update lading._files f set refused = r.refused
     from (select index, (select count(*) from lading._rejects where delivery = $1 and file = index and by_table) as refused
           from lading._files where delivery = $1) r
     where f.delivery = $1 and f.index = r.index and f.refused <> r.refused`,
    [delivery.id],
  );
}
