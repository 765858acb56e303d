import { copyExtensions, type CopyField, type PlannedCopy } from "../domain/copy.js";
import { feedOf, type Delivery, type DeliveryFile } from "../domain/delivery.js";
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

/** Each format has records that it would lose if they were written in the ordinary way. */
async function fitToFormat(fields: CopyField[], { file, copyTo, staged }: Original): Promise<CopyField[]> {
  if (copyTo.format === "csv") return (await staged.hasBlankRecord(file.index, fields)) ? [...fields, padding] : fields;
  const irregular = await staged.irregularFields(file.index, fields);
  return fields.map((field, index) => (irregular[index] ? asText(field) : field));
}

type Unnamed = Omit<PlannedCopy, "number" | "name">;

async function planFile(sql: Sql, delivery: Delivery, original: Original): Promise<Unnamed[]> {
  const { file, copyTo, target, staged } = original;
  const { format, chunkSize } = copyTo;
  const { copied } = await copiedColumns(sql, delivery, target, file.index);
  const fields = await fitToFormat(fieldsOf(target, feedOf(delivery, file), copied), original);

  const stem = stemFor(delivery, original);
  const chunks = await staged.cut(file.index, fields, chunkSize);
  // A file without records is copied too: to a replace it says that no row is left.
  return (chunks.length > 0 ? chunks : [[]]).map((pages) => ({ file: file.index, stem, format, fields, pages }));
}

/** Files in two folders may have one base name, and a base hash has only 20 bits. Such files are numbered through. */
function named(chunks: Unnamed[]): PlannedCopy[] {
  const sequenceOf = ({ stem, format }: Unnamed): string => stem + format;
  const lengths = new Map<string, number>();
  const numbered = chunks.map((chunk) => {
    const number = lengths.get(sequenceOf(chunk)) ?? 0;
    lengths.set(sequenceOf(chunk), number + 1);
    return { ...chunk, number };
  });
  return numbered.map((copy) => {
    const chunk = lengths.get(sequenceOf(copy))! > 1 ? copy.number : null;
    return { ...copy, name: formatTraceableName({ stem: copy.stem, chunk, extension: copyExtensions[copy.format] }) };
  });
}

/** Decides the name, fields and records of every chunk that goes to one lake. */
export async function planCopies(sql: Sql, delivery: Delivery, originals: Original[]): Promise<PlannedCopy[]> {
  for (const staged of new Set(originals.map((original) => original.staged))) await staged.index();
  const chunks: Unnamed[][] = [];
  for (const original of originals) chunks.push(await planFile(sql, delivery, original));
  return named(chunks.flat());
}
