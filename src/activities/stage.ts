import { openSite } from "../client/sites.js";
import { feedOf, isActive, type DeliveryFile } from "../domain/delivery.js";
import { hasCode, LadingError } from "../domain/errors.js";
import { resendStep } from "../domain/reconcile.js";
import type { ByteRange } from "../domain/stored-file.js";
import type { Ingestion } from "../domain/temporal-names.js";
import { formatSize } from "../domain/units.js";
import { loadChunks, storeChunk, storePlan, type LedgerChunk } from "../postgres/chunks.js";
import type { StoredDelivery } from "../postgres/deliveries.js";
import { loadFiles, updateFiles } from "../postgres/files.js";
import { planFile, readChunk } from "../records/index.js";
import type { DataFile, Reading } from "../records/reader.js";
import type { BufferPool } from "../storage/buffer-pool.js";
import type { Step } from "./boundary.js";
import { currentDelivery } from "./current.js";

/** A ready file, pinned to the version that was found ready. */
interface OpenFile {
  delivery: StoredDelivery;
  file: DeliveryFile;
  targetIndex: number;
  data: DataFile;
  reading: Reading;
}

export interface ChunksToStage {
  numbers: number[];
  total: number;
}

/** Calls back for each file that is still to be staged. One that changes meanwhile goes back to waiting. */
async function forEachFile(
  step: Step,
  ingestion: Ingestion,
  indexes: number[],
  work: (open: OpenFile) => Promise<void>,
): Promise<void> {
  const delivery = await currentDelivery(step, ingestion);
  if (!isActive(delivery.state)) return;
  const { storage } = await openSite(step, delivery.origin);
  const { feeds } = await step.settings();

  for (const file of await loadFiles(step.db, delivery, indexes)) {
    if (file.state !== "ready" && file.state !== "planned") continue;
    const stored = file.seen!.file!;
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
    const read = async function* (range?: ByteRange, pool?: BufferPool): AsyncGenerator<Buffer> {
      let offset = range?.start ?? 0;
      for await (const bytes of storage.read(stored, range, pool)) {
        step.signal.throwIfAborted();
        step.report(`${formatSize((offset += bytes.length))} into file ${file.index + 1}`);
        yield bytes;
      }
    };
    try {
      await work({ delivery, file, targetIndex, reading, data: { name: file.name, size: stored.size, read } });
    } catch (error) {
      // A file that is being rewritten can look damaged before its storage reports the change.
      const changed = hasCode(error, "file-changed") || (await storage.stat(stored.path))?.version !== stored.version;
      if (!changed) throw error;
      await updateFiles(step.db, delivery, [
        { index: file.index, seen: null, state: "waiting", waitingFor: "it to stop changing" },
      ]);
    }
  }
}

async function chunksOf({ db }: Step, { delivery, file, data, reading }: OpenFile): Promise<LedgerChunk[]> {
  if (file.state === "ready") {
    const plan = await planFile(data, reading);
    if (file.sha256 !== null && file.sha256 !== plan.sha256) {
      const finding = `${file.name} has the SHA-256 ${plan.sha256}, but the manifest says ${file.sha256}.`;
      throw new LadingError("checksum-mismatch", finding, resendStep(delivery));
    }
    await storePlan(db, delivery, file, plan);
  }
  return loadChunks(db, delivery, file);
}

async function stage({ db, signal }: Step, open: OpenFile, chunks: LedgerChunk[]): Promise<void> {
  for (const chunk of chunks.filter(({ staged }) => !staged)) {
    await storeChunk(
      db,
      open.delivery,
      open.targetIndex,
      chunk,
      readChunk(open.data, open.reading, chunk.plan),
      signal,
    );
  }
}

export function stageFiles(step: Step, ingestion: Ingestion, files: number[]): Promise<void> {
  return forEachFile(step, ingestion, files, async (open) => stage(step, open, await chunksOf(step, open)));
}

/** Cuts a file into chunks on record boundaries, and gives those that are not staged yet. */
export async function planChunks(step: Step, ingestion: Ingestion, file: number): Promise<ChunksToStage> {
  let chunks: LedgerChunk[] = [];
  await forEachFile(step, ingestion, [file], async (open) => void (chunks = await chunksOf(step, open)));
  return { numbers: chunks.filter(({ staged }) => !staged).map(({ number }) => number), total: chunks.length };
}

export function stageChunk(step: Step, ingestion: Ingestion, file: number, number: number): Promise<void> {
  return forEachFile(step, ingestion, [file], async (open) => {
    const chunks = await loadChunks(step.db, ingestion, open.file);
    await stage(
      step,
      open,
      chunks.filter((chunk) => chunk.number === number),
    );
  });
}
