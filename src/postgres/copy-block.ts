import type { ValueType } from "../domain/column.js";
import { hasCode } from "../domain/errors.js";
import { positionsPerFile, type Reject } from "../domain/position.js";
import type { Block } from "../records/reader.js";
import type { Target } from "./catalog/target.js";
import { quoteText, type Transaction } from "./database.js";
import { stagedRecordText } from "./rejects.js";
import { stagingColumns } from "./staging.js";

function onlyPostgresKnows(type: ValueType): boolean {
  return type.kind === "other" || (type.kind === "array" && onlyPostgresKnows(type.element));
}

/** Copies a block into a staging table. The counts are Postgres's own. */
export async function copyBlock(
  tx: Transaction,
  staging: string,
  target: Target,
  block: Block,
): Promise<{ accepted: number; misfits: Reject[] }> {
  if (block.accepted === 0) return { accepted: 0, misfits: [] };
  const { columns } = target.table;
  const fields = ["position", "line", "purges", "lacks", ...block.columns.map((index) => `c${index}`)];
  const copyInto = (table: string): Promise<number> =>
    tx.copy(`copy ${table} (${fields.join(", ")}) from stdin`, block.copy);

  const unjudged = block.columns.filter((index) => onlyPostgresKnows(columns[index]!.type));
  if (unjudged.length === 0) return { accepted: await copyInto(staging), misfits: [] };

  const typeOf = (index: number): string => (unjudged.includes(index) ? "text" : columns[index]!.baseType);
  await tx.run(`create temp table incoming (${stagingColumns(target, typeOf)})`);
  await copyInto("incoming");
  let misfits: Reject[] = [];
  for (const index of unjudged) misfits = misfits.concat(await takeMisfits(tx, target, index));
  const values = columns.map((column, index) => `c${index}::${column.baseType}`);
  const accepted = await tx.run(
    `insert into ${staging} select position, line, purges, lacks, ${values.join(", ")} from incoming`,
  );
  await tx.run("drop table incoming");
  return { accepted, misfits };
}

async function takeMisfits(tx: Transaction, target: Target, index: number): Promise<Reject[]> {
  const { name, baseType, bareType } = target.table.columns[index]!;
  const take = (misfit: string): Promise<Reject[]> =>
    tx.rows(
      `delete from incoming s where ${misfit}
       returning position % ${positionsPerFile} as record, line, $1::text as "column", $2::text as reason,
                 ${stagedRecordText(target)} as text`,
      [name, `is not a value that ${baseType} can hold unchanged`],
    );
  try {
    return await tx.tentatively(() => take(`c${index}::${baseType}::text <> c${index}::${bareType}::text`));
  } catch (error) {
    // One value that Postgres cannot parse fails that statement. Asking value by value is far slower.
    if (hasCode(error, "unreachable")) throw error;
    return take(`not lading._fits(c${index}, ${quoteText(baseType)}, ${quoteText(bareType)})`);
  }
}
