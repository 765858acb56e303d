import { LadingError } from "../../domain/errors.js";
import type { ForeignKey } from "../catalog/constraints.js";
import { quoteName, type Sql } from "../database.js";
import type { Classified } from "./classify.js";
import { columnIndex, keysMatch, stagedValue } from "./expressions.js";
import { isAlwaysGiven } from "./load.js";
import type { Rule } from "./rules.js";

/** Undoes the changes, and carries the rule that makes rejects of the records. */
export class Cascaded extends LadingError {
  constructor(
    readonly table: Classified,
    readonly rule: Rule,
  ) {
    super("table-refused", `The foreign key ${rule.name} has cascaded to rows that the delivery loads.`);
  }
}

function setsOff({ load, counts, removedRows }: Classified, key: ForeignKey): boolean {
  if (key.parent !== load.table.name) return false;
  const mayChangeValue = counts.updated > 0 && key.parentColumns.some((column) => !load.key.includes(column));
  return (removedRows > 0 && !key.restricts) || (mayChangeValue && key.followsUpdates);
}

/** Conditions for a record `s` whose parent is gone, or whose row is, where it does not say what its parent is. */
function signsOfCascade({ load }: Classified, { parent, parentColumns, childColumns }: ForeignKey): string[] {
  const values = childColumns.map((column) => stagedValue(load, column));
  const isParent = parentColumns.map((column, at) => `p.${quoteName(column)} = ${values[at]}`).join(" and ");
  const orphaned = `(${values.join(", ")}) is not null and not exists (select from ${parent} p where ${isParent})`;
  const namesParent = childColumns.every((column) => isAlwaysGiven(load, columnIndex(load, column)));
  if (namesParent || load.appends) return [orphaned];
  return [orphaned, `not exists (select from ${load.table.name} t where ${keysMatch(load)})`];
}

/**
 * A foreign key that cascades raises nothing, even when it removes or alters a row that a record has just been counted
 * for. The cascade may pass through any tables, so this looks at what is left once the changes are applied.
 */
export async function refuseCascades(tx: Sql, tables: Classified[], foreignKeys: ForeignKey[]): Promise<void> {
  if (!tables.some((table) => foreignKeys.some((key) => setsOff(table, key)))) return;
  for (const key of foreignKeys.filter(({ restricts, followsUpdates }) => !restricts || followsUpdates)) {
    const table = tables.find(({ load }) => load.table.name === key.child);
    if (!table || table.counts.inserted + table.counts.updated + table.counts.unchanged === 0) continue;
    const selects = signsOfCascade(table, key).map(
      (sign) =>
        `select position from ${table.records} s where outcome in ('inserted', 'updated', 'unchanged') and ${sign}`,
    );
    const { positions } = await tx.one<{ positions: string }>(
      `select array(${selects.join(" union ")})::text as positions`,
    );
    if (positions === "{}") continue;
    throw new Cascaded(table, {
      name: key.name,
      columns: key.childColumns,
      reason: `refers through the foreign key ${key.name} to a row of ${key.parent} that this delivery removes or changes`,
      violators: `select unnest('${positions}'::bigint[])`,
    });
  }
}
