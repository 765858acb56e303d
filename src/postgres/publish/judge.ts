import { addOutcomes, recordsIn, sum, type OutcomeCounts } from "../../domain/counts.js";
import type { Delivery, DeliveryFile } from "../../domain/delivery.js";
import { LadingError, type Problem } from "../../domain/errors.js";
import { holdsOn, isCovered, isDuplicate, type Doubt } from "../../domain/holds.js";
import { excessRejects, firstFew, resendStep } from "../../domain/reconcile.js";
import type { Sql } from "../database.js";
import { readRejects } from "../rejects.js";
import type { Classified } from "./classify.js";
import { effectOf } from "./history.js";

/** What should become of a classified delivery. */
export interface Verdict extends Doubt {
  state: "published" | "duplicate" | "checked" | "held" | "failed";
  isDuplicate?: boolean;
  error?: Problem;
  warnings: string[];
}

/** False where staged records have gone missing, as they do without a word when Postgres crashes. */
export function accountsForEveryRecord({ load, byFile }: Classified): boolean {
  const surpluses = load.files.map(
    (file) => recordsIn(addOutcomes([byFile.get(file.index) ?? {}])) + file.unreadable - file.read,
  );
  if (surpluses.every((surplus) => surplus <= 0)) return surpluses.every((surplus) => surplus === 0);
  throw new LadingError(
    "table-unfit",
    `Several rows of ${load.table.name} have the key of one record, in spite of its unique index.`,
    "Look for the same key in tables that inherit from it, which the index does not cover.",
  );
}

async function tooManyRejects(sql: Sql, delivery: Delivery, findings: string[]): Promise<Problem> {
  const parts = [firstFew(findings)];
  for await (const [first] of readRejects(sql, delivery.id, 1)) {
    const { file, record, line, column, reason } = first!;
    const place = `record ${record} of ${file}${line === null ? "" : `, on line ${line}`}`;
    parts.push(`The first is ${place}: ${column === null ? "it" : `column ${column}`} ${reason}.`);
    break;
  }
  parts.push(`See them all with: lading rejects ${delivery.id}.`);
  if (!delivery.checkOnly) parts.push(resendStep(delivery));
  return { code: "too-many-rejects", message: parts.join(" ") };
}

/** The records of a repeated append are in the table already. */
function asDuplicate(counts: OutcomeCounts): OutcomeCounts {
  return { ...counts, inserted: 0, unchanged: counts.unchanged + counts.inserted };
}

/** @param original The published delivery with the same file names and bytes. */
export async function judge(
  sql: Sql,
  delivery: Delivery,
  tables: Classified[],
  original: string | undefined,
): Promise<Verdict> {
  const effects = [];
  for (const table of tables) effects.push(await effectOf(sql, delivery, table));
  const doubt: Doubt = {
    holds: effects.flatMap((effect) => holdsOn(effect, original)),
    counts: addOutcomes(effects.map((effect) => effect.counts)),
    removedRows: sum(effects, (effect) => effect.removedRows),
  };
  const warnings = tables.flatMap(({ load }) => load.warnings);
  const { id, checkOnly } = delivery;

  if (isDuplicate(effects, original)) {
    warnings.push(`It repeats the files of ${original}, and changes nothing.`);
    const state = checkOnly ? "checked" : "duplicate";
    return { ...doubt, counts: asDuplicate(doubt.counts), warnings, state, isDuplicate: true };
  }

  const refused = new Map(tables.flatMap(({ byFile }) => [...byFile]));
  const rejectedIn = (file: DeliveryFile): number => file.unreadable + (refused.get(file.index)?.rejected ?? 0);
  const files = tables.flatMap(({ load }) => load.files);
  const excess = excessRejects(delivery, files, rejectedIn);
  if (excess.length > 0)
    return { ...doubt, warnings, state: "failed", error: await tooManyRejects(sql, delivery, excess) };

  const reasons = doubt.holds.map((hold) => hold.message);
  if (checkOnly) {
    return { ...doubt, warnings: [...warnings, ...reasons.map((why) => `It would be held: ${why}`)], state: "checked" };
  }
  if (isCovered(doubt, delivery.approved)) return { ...doubt, warnings, state: "published" };
  const message = `${firstFew(reasons)} Decide with: lading approve ${id}, or: lading cancel ${id}`;
  return { ...doubt, warnings, state: "held", error: { code: "held", message } };
}
