import { LadingError } from "../domain/errors.js";
import { resendStep } from "../domain/reconcile.js";
import type { Ingestion } from "../domain/temporal-names.js";
import { loadChunks, storeChunks, storePlans, type LedgerChunk, type PlannedFile } from "../postgres/chunks.js";
import type { StoredDelivery } from "../postgres/deliveries.js";
import { planFile, readChunk } from "../records/index.js";
import type { Step } from "./boundary.js";
import { withOpenFiles, type OpenFile } from "./open-files.js";

export interface ChunksToStage {
  numbers: number[];
  total: number;
}

/** Plans the files that have no plan yet. */
async function chunksOf({ db }: Step, delivery: StoredDelivery, files: OpenFile[]): Promise<LedgerChunk[]> {
  const planned: PlannedFile[] = [];
  for (const { index, seen, name, sha256, data, reading } of files.filter(({ state }) => state === "ready")) {
    const plan = await planFile(data, reading);
    if (sha256 !== null && sha256 !== plan.sha256) {
      const finding = `${name} has the SHA-256 ${plan.sha256}, but the manifest says ${sha256}.`;
      throw new LadingError("checksum-mismatch", finding, resendStep(delivery));
    }
    planned.push({ index, seen, ...plan });
  }
  await storePlans(db, delivery, planned);
  return loadChunks(db, delivery, files);
}

function stage(
  { db, signal }: Step,
  delivery: StoredDelivery,
  files: OpenFile[],
  chunks: LedgerChunk[],
): Promise<void> {
  const byIndex = new Map(files.map((file) => [file.index, file]));
  const unstaged = chunks.filter(({ staged }) => !staged);
  const toStore = unstaged.map((chunk) => {
    const { targetIndex, data, reading } = byIndex.get(chunk.file)!;
    return { ...chunk, targetIndex, blocks: readChunk(data, reading, chunk.plan) };
  });
  return storeChunks(db, delivery, toStore, signal);
}

/** Small files share their transactions, which cost more than their records. */
export function stageFiles(step: Step, ingestion: Ingestion, indexes: number[]): Promise<void> {
  return withOpenFiles(step, ingestion, indexes, async (delivery, files) =>
    stage(step, delivery, files, await chunksOf(step, delivery, files)),
  );
}

/** Cuts a file into chunks on record boundaries, and gives those that are not staged yet. */
export async function planChunks(step: Step, ingestion: Ingestion, index: number): Promise<ChunksToStage> {
  const chunks = (await withOpenFiles(step, ingestion, [index], (...open) => chunksOf(step, ...open))) ?? [];
  return { numbers: chunks.filter(({ staged }) => !staged).map(({ number }) => number), total: chunks.length };
}

export function stageChunk(step: Step, ingestion: Ingestion, index: number, number: number): Promise<void> {
  return withOpenFiles(step, ingestion, [index], async (delivery, files) => {
    const chunks = (await loadChunks(step.db, delivery, files)).filter((chunk) => chunk.number === number);
    await stage(step, delivery, files, chunks);
  });
}
