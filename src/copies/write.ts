import type { PlannedCopy } from "../domain/copy.js";
import { sum } from "../domain/counts.js";
import type { Delivery } from "../domain/delivery.js";
import { LadingError } from "../domain/errors.js";
import { tokenSuffixes } from "../domain/paths.js";
import { writeManifest } from "../manifest/index.js";
import { claimCopies, loadCopies, markComplete, markWritten, type LedgerCopy } from "../postgres/copies/ledger.js";
import type { Database } from "../postgres/database.js";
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

/** Writes what is still missing of a delivery's copy in one lake: each chunk and its token, and last the manifest. */
export async function writeCopy(
  db: Database,
  delivery: Delivery,
  lake: Lake,
  originals: Original[],
  report: (progress: string) => void,
): Promise<void> {
  let copies = await loadCopies(db, delivery, lake.url);
  if (copies.length === 0) {
    await claimCopies(db, delivery, lake.url, await planCopies(db, delivery, originals));
    copies = await loadCopies(db, delivery, lake.url);
  }
  if (copies[0]!.manifest !== null) return;

  const byFile = new Map(originals.map((original) => [original.file.index, original]));
  const abandoned = copies.find((copy) => !byFile.has(copy.file));
  if (abandoned)
    throw new LadingError(
      "settings",
      `${abandoned.name} was planned for ${lake.url}, but its feed's copyTo has changed since.`,
    );
  for (const [index, copy] of copies.entries()) {
    if (copy.digest) continue;
    report(`writing chunk ${index + 1} of ${copies.length}`);
    copy.digest = await lake.add(copy.name, () => bytesOf(copy, byFile.get(copy.file)!));
    await lake.add(copy.name + tokenSuffixes[0], () => []);
    await markWritten(db, lake.url, copy, copy.digest);
  }

  // The delivery owns its first file's name, so no other can want this one.
  const name = `${copies[0]!.stem}.xml`;
  const xml = manifestOf(copies, (copy) => byFile.get(copy.file)!.file.feed);
  await lake.add(name, () => [Buffer.from(xml)]);
  await markComplete(db, delivery, lake.url, name);
}
