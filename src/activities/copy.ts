import { wakeSuccessors } from "../client/workflows.js";
import { Lake } from "../copies/lake.js";
import type { Original } from "../copies/plan.js";
import { Copy } from "../copies/write.js";
import { hasCode } from "../domain/errors.js";
import type { Ingestion } from "../domain/temporal-names.js";
import { foreignKeysOf } from "../postgres/catalog/constraints.js";
import { takeCopyTurn } from "../postgres/copies/order.js";
import { setOwesCopy } from "../postgres/copies/owed.js";
import { StagedRecords } from "../postgres/copies/staged-records.js";
import type { StoredDelivery } from "../postgres/deliveries.js";
import { loadFiles } from "../postgres/files.js";
import { neighbourhoodOf } from "../postgres/order.js";
import { describeLocation } from "../storage/index.js";
import type { Step } from "./boundary.js";
import { currentDelivery } from "./current.js";

/** Files that go to one lake share a manifest, so that another Lading publishes them together too. */
async function originalsByLake(step: Step, delivery: StoredDelivery): Promise<Original[][]> {
  const { feeds } = await step.settings();
  const tables = delivery.targets!.map((target, index) => ({
    target,
    staged: new StagedRecords(step.db, delivery, index, step.signal),
  }));
  const byLake = new Map<string, Original[]>();
  for (const file of await loadFiles(step.db, delivery)) {
    const copyTo = feeds.get(file.feed)?.copyTo;
    if (!copyTo) continue;
    const url = describeLocation(copyTo.location);
    const originals = byLake.get(url) ?? [];
    originals.push({ file, copyTo, ...tables.find(({ target }) => target.feeds.includes(file.feed))! });
    byLake.set(url, originals);
  }
  return [...byLake.values()];
}

/** Appends give the same table in any order. */
async function orderedTablesOf({ db }: Step, { targets }: StoredDelivery): Promise<string[]> {
  const tables = targets!.map(({ table }) => table.name);
  const foreignKeys = await foreignKeysOf(db, tables);
  return foreignKeys.length === 0 && targets!.every(({ appends }) => appends)
    ? []
    : neighbourhoodOf(db, tables, foreignKeys);
}

/**
 * Writes the chunks, and the manifests too unless it gives the delivery that they have to wait for. One lake's failure
 * does not keep the copy from another.
 */
export async function copy(step: Step, ingestion: Ingestion): Promise<string | null> {
  const { db, storages } = step;
  const delivery = await currentDelivery(step, ingestion);
  if (delivery.closed || !delivery.owesCopy) return null;
  const failures: unknown[] = [];
  const written: Copy[] = [];
  for (const originals of await originalsByLake(step, delivery)) {
    try {
      const lakeCopy = new Copy(db, delivery, await Lake.open(storages, originals[0]!.copyTo.location), originals);
      await lakeCopy.writeChunks((progress) => step.report(progress));
      written.push(lakeCopy);
    } catch (error) {
      failures.push(error);
    }
  }

  const tables = await orderedTablesOf(step, delivery);
  const behind = written.length > 0 ? await takeCopyTurn(db, delivery, tables) : null;
  if (behind !== null) return behind;
  for (const lakeCopy of written) await lakeCopy.writeManifest(tables).catch((error: unknown) => failures.push(error));
  // An outage goes first, since only an outage is retried.
  if (failures.length > 0) throw failures.find((error) => hasCode(error, "unreachable")) ?? failures[0];
  await setOwesCopy(db, delivery, false);
  await wakeSuccessors(step, delivery);
  return null;
}
