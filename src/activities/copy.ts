import { Lake } from "../copies/lake.js";
import type { Original } from "../copies/plan.js";
import { writeCopy } from "../copies/write.js";
import { hasCode } from "../domain/errors.js";
import type { Ingestion } from "../domain/temporal-names.js";
import { setOwesCopy } from "../postgres/copies/owed.js";
import { StagedRecords } from "../postgres/copies/staged-records.js";
import type { StoredDelivery } from "../postgres/deliveries.js";
import { loadFiles } from "../postgres/files.js";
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

/** One lake's failure does not keep the copy from another. */
export async function copy(step: Step, ingestion: Ingestion): Promise<void> {
  const delivery = await currentDelivery(step, ingestion);
  if (delivery.closed || !delivery.owesCopy) return;
  const failures: unknown[] = [];
  for (const originals of await originalsByLake(step, delivery)) {
    try {
      const lake = await Lake.open(step.storages, originals[0]!.copyTo.location);
      await writeCopy(step.db, delivery, lake, originals, (progress) => step.report(progress));
    } catch (error) {
      failures.push(error);
    }
  }
  // An outage goes first, since only an outage is retried.
  if (failures.length > 0) throw failures.find((error) => hasCode(error, "unreachable")) ?? failures[0];
  await setOwesCopy(step.db, delivery, false);
}
