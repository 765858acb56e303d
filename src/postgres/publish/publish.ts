import { activeStates, type DeliveryFile } from "../../domain/delivery.js";
import { LadingError } from "../../domain/errors.js";
import { reconcile } from "../../domain/reconcile.js";
import type { ForeignKey } from "../catalog/constraints.js";
import { signatureOf } from "../catalog/table.js";
import { keepForCopies } from "../copies/keep.js";
import type { Database, Sql, Transaction } from "../database.js";
import { attemptIn, type StoredDelivery } from "../deliveries.js";
import { serverErrorOf } from "../errors.js";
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
import { writeReceipt } from "./write-receipt.js";

/** Rolls back a publish whose attempt was cancelled meanwhile, or was published by another activity attempt. */
class Ended extends Error {}

const undefinedTable = "42P01";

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
    if (!(await writeReceipt(tx, delivery, settled.verdict, fingerprint))) throw new Ended();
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
  await tx.run(`lock table ${table.name} in access share mode`).catch((error: unknown) => {
    if (serverErrorOf(error)?.code !== undefinedTable) throw error;
    const nextStep = `Create it or mend the feed's \`table\`, then run: lading replay ${id}`;
    throw new LadingError("table-unfit", `${table.name} was dropped or renamed after staging.`, nextStep);
  });
  if ((await signatureOf(tx, table.name)) === table.signature) return;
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
