import type { Attempt } from "../../domain/delivery.js";
import { positionsPerFile } from "../../domain/position.js";
import type { Target } from "../catalog/target.js";
import type { Sql } from "../database.js";
import type { Classified } from "../publish/classify.js";
import { keysMatch, storedValue, valueOr } from "../publish/expressions.js";
import type { Load } from "../publish/load.js";
import { setOwesCopy } from "./owed.js";

/** Whether the staging table was made to outlast a crash, as it is for a delivery that is to be copied. */
async function isKeptForCopies(sql: Sql, staging: string): Promise<boolean> {
  const logged = await sql.rows("select from pg_class where oid = to_regclass($1) and relpersistence = 'p'", [staging]);
  return logged.length > 0;
}

/** Indexes of the columns that a file's copy has, and of those among them that some loading record lacks. */
export interface CopiedColumns {
  copied: number[];
  patchy: number[];
}

export async function copiedColumns(sql: Sql, { id }: Attempt, target: Target, file: number): Promise<CopiedColumns> {
  const chunks = await sql.rows<{ purges: number; present: number[]; lacking: number[] }>(
    "select purges, present, lacking from lading._chunks where delivery = $1 and file = $2",
    [id, file],
  );
  const { columns } = target.table;
  const identifying = chunks.some((chunk) => chunk.purges > 0) ? [...target.key, target.version] : [];
  const fillable = [...columns.keys()].filter((index) => !columns[index]!.generated);
  const sent = fillable.filter(
    (index) => identifying.includes(columns[index]!.name) || chunks.some((chunk) => chunk.present.includes(index)),
  );
  // Even a file without records needs a header.
  const copied = sent.length > 0 ? sent : fillable;
  return { copied, patchy: copied.filter((index) => chunks.some((chunk) => chunk.lacking.includes(index))) };
}

/** Neither format can say that one record lacks a field, and NULL would clear it. So it takes what its row now has. */
async function fillPatches(tx: Sql, load: Load, file: number, patchy: number[]): Promise<void> {
  const assignments = patchy.map((index) => {
    const { name, expression } = load.table.columns[index]!;
    return `c${index} = ${valueOr(load, index, load.appends ? (expression ?? "null") : storedValue(name))}`;
  });
  await tx.run(
    `update ${load.staging} s set ${assignments.join(", ")}
     ${load.appends ? "where" : `from ${load.table.name} t where ${keysMatch(load)} and`}
       s.position / ${positionsPerFile} = $1 and s.lacks is not null`,
    [file],
  );
}

/**
 * Leaves in the staging table exactly what a copy is to hold. It is the last step of the publishing transaction, since
 * outcomes and the table's rows are known only there.
 */
export async function keepForCopies(tx: Sql, attempt: Attempt, { load, records, counts }: Classified): Promise<void> {
  if (!(await isKeptForCopies(tx, load.staging))) return;
  await setOwesCopy(tx, attempt, true);
  if (counts.rejected + counts.suppressed > 0) {
    await tx.run(
      `delete from ${load.staging}
       where position in (select position from ${records} r where outcome in ('rejected', 'suppressed'))`,
    );
  }
  if (load.lacking.size === 0) return;
  for (const file of load.files) {
    const { patchy } = await copiedColumns(tx, attempt, load, file.index);
    if (patchy.length > 0) await fillPatches(tx, load, file.index, patchy);
  }
}
