import { copyExtensions, type CopyField, type PlannedCopy } from "../domain/copy.js";
import { feedOf, type Delivery, type DeliveryFile } from "../domain/delivery.js";
import { LadingError } from "../domain/errors.js";
import { baseNameOf } from "../domain/paths.js";
import type { CopyTo } from "../domain/settings.js";
import { formatTraceableName } from "../domain/traceable-names.js";
import type { Target } from "../postgres/catalog/target.js";
import { copiedColumns } from "../postgres/copies/keep.js";
import type { StagedRecords } from "../postgres/copies/staged-records.js";
import type { Sql } from "../postgres/database.js";
import { asText, fieldsOf, padding } from "./fields.js";
import { runtimeText, stemOf, transactionIdOf } from "./names.js";

/** A source file whose feed has `copyTo`. */
export interface Original {
  file: DeliveryFile;
  copyTo: CopyTo;
  target: Target;
  staged: StagedRecords;
}

function stemFor({ runtime, startDate }: Delivery, { file, copyTo }: Original): string {
  const transactionId = transactionIdOf(copyTo.subscriptionId, runtimeText(new Date(runtime)), copyTo.payloadId);
  return stemOf(transactionId, baseNameOf(file.path), new Date(startDate));
}

function refuseSharedNames(delivery: Delivery, originals: Original[]): void {
  const owners = new Map<string, string>();
  for (const original of originals) {
    const stem = stemFor(delivery, original);
    const owner = owners.get(stem);
    if (owner !== undefined) {
      const finding = `${owner} and ${original.file.name} would both be copied as ${stem}.`;
      throw new LadingError("name-taken", finding, "Ask the sender to give one of them another base name.");
    }
    owners.set(stem, original.file.name);
  }
}

/** Each format has records that it would lose if they were written in the ordinary way. */
async function fitToFormat(fields: CopyField[], { file, copyTo, staged }: Original): Promise<CopyField[]> {
  if (copyTo.format === "csv") return (await staged.hasBlankRecord(file.index, fields)) ? [...fields, padding] : fields;
  const irregular = await staged.irregularFields(file.index, fields);
  return fields.map((field, index) => (irregular[index] ? asText(field) : field));
}

async function planFile(sql: Sql, delivery: Delivery, original: Original): Promise<PlannedCopy[]> {
  const { file, copyTo, target, staged } = original;
  const { format, chunkSize } = copyTo;
  const { copied } = await copiedColumns(sql, delivery, target, file.index);
  const fields = await fitToFormat(fieldsOf(target, feedOf(delivery, file), copied), original);

  const stem = stemFor(delivery, original);
  const chunks = await staged.cut(file.index, fields, chunkSize);
  // A file without records is copied too: to a replace it says that no row is left.
  return (chunks.length > 0 ? chunks : [[]]).map((pages, number) => ({
    file: file.index,
    number,
    stem,
    name: formatTraceableName({ stem, chunk: chunks.length > 1 ? number : null, extension: copyExtensions[format] }),
    format,
    fields,
    pages,
  }));
}

/** Decides the name, fields and records of every chunk that goes to one lake. */
export async function planCopies(sql: Sql, delivery: Delivery, originals: Original[]): Promise<PlannedCopy[]> {
  refuseSharedNames(delivery, originals);
  for (const staged of new Set(originals.map((original) => original.staged))) await staged.index();
  const copies: PlannedCopy[][] = [];
  for (const original of originals) copies.push(await planFile(sql, delivery, original));
  return copies.flat();
}
