import type { PlannedCopy } from "../domain/copy.js";
import { sum } from "../domain/counts.js";
import type { Delivery } from "../domain/delivery.js";
import { LadingError } from "../domain/errors.js";
import { tokenSuffixes } from "../domain/paths.js";
import { writeManifest } from "../manifest/index.js";
import { claimCopies, loadCopies, markComplete, markWritten, type LedgerCopy } from "../postgres/copies/ledger.js";
import { overtakerIn } from "../postgres/copies/order.js";
import type { Database } from "../postgres/database.js";
import { addWarnings } from "../postgres/deliveries.js";
import { gzipCsv } from "./csv.js";
import type { Lake } from "./lake.js";
import { planCopies, type Original } from "./plan.js";

async function* bytesOf({ format, fields, pages }: PlannedCopy, { staged }: Original): AsyncGenerator<Uint8Array> {
  if (format === "csv") {
    yield* gzipCsv(fields, staged.read(pages, fields, "csv"));
  } else {
    const { snappyParquet } = await import("./parquet/index.js");
    yield* snappyParquet(fields, staged.read(pages, fields, "binary"));
  }
}

function manifestOf(copies: LedgerCopy[], feedOf: (copy: LedgerCopy) => string): string {
  const processType = feedOf(copies[0]!);
  const files = copies.map((copy) => ({
    name: copy.name,
    recordCount: copy.records,
    ...copy.digest,
    processType: feedOf(copy) === processType ? undefined : feedOf(copy),
  }));
  return writeManifest({ processType, totalRecordCount: sum(copies, (copy) => copy.records), files });
}

/** A delivery's copy in one lake. Each step writes only what is still missing. */
export class Copy {
  private chunks: LedgerCopy[] = [];
  private readonly byFile: Map<number, Original>;

  constructor(
    private readonly db: Database,
    private readonly delivery: Delivery,
    private readonly lake: Lake,
    private readonly originals: Original[],
  ) {
    this.byFile = new Map(originals.map((original) => [original.file.index, original]));
  }

  async writeChunks(report: (progress: string) => void): Promise<void> {
    const { db, lake } = this;
    this.chunks = await this.plan();
    for (const [index, chunk] of this.chunks.entries()) {
      if (chunk.digest) continue;
      report(`writing chunk ${index + 1} of ${this.chunks.length}`);
      chunk.digest = await lake.add(chunk.name, () => bytesOf(chunk, this.originalOf(chunk)));
      await lake.add(chunk.name + tokenSuffixes[0], () => []);
      await markWritten(db, lake.url, chunk, chunk.digest);
    }
  }

  /** @param orderedTables Those in which the order of deliveries matters. */
  async writeManifest(orderedTables: string[]): Promise<void> {
    const { db, delivery, lake, chunks } = this;
    if (chunks[0]!.manifest !== null) return;
    const overtaker = await overtakerIn(db, delivery, orderedTables, lake.url);
    // The delivery owns its first file's name, so no other can want this one.
    const name = `${chunks[0]!.stem}.xml${overtaker ? ".late" : ""}`;
    const xml = manifestOf(chunks, (chunk) => this.originalOf(chunk).file.feed);
    await lake.add(name, () => [Buffer.from(xml)]);
    if (overtaker) {
      const finding = `The copy of ${overtaker}, which is newer, reached ${lake.url} first.`;
      await addWarnings(db, delivery, [`${finding} So that no reader undoes it, this one's manifest is ${name}.`]);
    }
    await lake.letClockTick();
    await markComplete(db, delivery, lake.url, name);
  }

  private async plan(): Promise<LedgerCopy[]> {
    const { db, delivery, lake } = this;
    const planned = await loadCopies(db, delivery, lake.url);
    if (planned.length > 0) return planned;
    await claimCopies(db, delivery, lake.url, await planCopies(db, delivery, this.originals));
    return loadCopies(db, delivery, lake.url);
  }

  private originalOf({ file, name }: LedgerCopy): Original {
    const original = this.byFile.get(file);
    if (original) return original;
    throw new LadingError(
      "settings",
      `${name} was planned for ${this.lake.url}, but its feed's copyTo has changed since.`,
    );
  }
}
