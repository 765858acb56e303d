import { openSite } from "../client/sites.js";
import { feedOf, isActive, type DeliveryFile } from "../domain/delivery.js";
import { hasCode } from "../domain/errors.js";
import type { Ingestion } from "../domain/temporal-names.js";
import { formatSize } from "../domain/units.js";
import type { StoredDelivery } from "../postgres/deliveries.js";
import { loadFiles, updateFiles } from "../postgres/files.js";
import type { DataFile, Reading } from "../records/reader.js";
import type { Storage } from "../storage/index.js";
import type { Step } from "./boundary.js";
import { currentDelivery } from "./current.js";

/** A ready file, pinned to the version that was found ready. */
export interface OpenFile extends DeliveryFile {
  targetIndex: number;
  data: DataFile;
  reading: Reading;
}

function dataOf(step: Step, storage: Storage, { name, index, seen }: DeliveryFile): DataFile {
  const stored = seen!.file!;
  return {
    name,
    size: stored.size,
    async *read(range, pool) {
      let offset = range?.start ?? 0;
      for await (const bytes of storage.read(stored, range, pool)) {
        step.signal.throwIfAborted();
        step.report(`${formatSize((offset += bytes.length))} into file ${index + 1}`);
        yield bytes;
      }
    },
  };
}

/** A file that is being rewritten can look damaged before its storage reports the change. */
async function changedAmong(storage: Storage, files: DeliveryFile[], error: unknown): Promise<DeliveryFile[]> {
  const changed: DeliveryFile[] = [];
  for (const file of files) {
    const { path, version } = file.seen!.file!;
    if ((await storage.stat(path))?.version !== version) changed.push(file);
  }
  return changed.length === 0 && hasCode(error, "file-changed") ? files : changed;
}

/** Works on those of the files that are still to be staged. One that changes meanwhile goes back to waiting. */
export async function withOpenFiles<Result>(
  step: Step,
  ingestion: Ingestion,
  indexes: number[],
  work: (delivery: StoredDelivery, files: OpenFile[]) => Promise<Result>,
): Promise<Result | undefined> {
  const delivery = await currentDelivery(step, ingestion);
  if (!isActive(delivery.state)) return undefined;
  const { storage } = await openSite(step, delivery.origin);
  const { feeds } = await step.settings();
  const open = (file: DeliveryFile): OpenFile => {
    const targetIndex = delivery.targets!.findIndex((target) => target.feeds.includes(file.feed));
    const { table, key } = delivery.targets![targetIndex]!;
    const reading: Reading = {
      feed: feedOf(delivery, file),
      columns: table.columns,
      key,
      fileIndex: file.index,
      declared: file.declared,
      decrypt: feeds.get(file.feed)?.decrypt,
    };
    return { ...file, targetIndex, reading, data: dataOf(step, storage, file) };
  };

  const listed = await loadFiles(step.db, delivery, indexes);
  const files = listed.filter(({ state }) => state === "ready" || state === "planned");
  try {
    return await work(delivery, files.map(open));
  } catch (error) {
    const changed = await changedAmong(storage, files, error);
    if (changed.length === 0) throw error;
    const waiting = { seen: null, state: "waiting", waitingFor: "it to stop changing" } as const;
    await updateFiles(
      step.db,
      delivery,
      changed.map(({ index }) => ({ index, ...waiting })),
    );
    return undefined;
  }
}
