import { quoteName } from "../database.js";
import type { TableColumn } from "../catalog/table.js";
import type { Classified } from "./classify.js";
import { storedValue, valueOr } from "./expressions.js";

// SQL for what a table would hold after the publish, so that constraints can be asked without writing to it.

/** Asking for such a default would use up a number of its sequence. */
export function drawsFromSequence(column: TableColumn): boolean {
  return column.expression?.includes("nextval(") ?? false;
}

/** The rows that records would insert or update, under the table's column names, each with its `_position`. */
export function proposedRows({ load, records }: Classified): string {
  const { name: table, columns } = load.table;
  const given = columns.flatMap((column, index) => {
    if (column.generated) return [];
    const byDefault = drawsFromSequence(column) ? "null" : (column.expression ?? "null");
    const otherwise = `case when s.outcome = 'updated' then ${storedValue(column.name)}::${column.baseType}
                       else (${byDefault})::${column.baseType} end`;
    return [`${valueOr(load, index, otherwise)} as ${quoteName(column.name)}`];
  });
  const generated = columns
    .filter((column) => column.generated)
    .map((column) => `, ${column.expression} as ${quoteName(column.name)}`);
  return `(select * ${generated.join("")} from (
             select s.position as _position, ${given.join(", ")}
             from ${records} s left join ${table} t on t.ctid = s.row_id and t.tableoid = s.row_table
             where s.outcome in ('inserted', 'updated')
           ) given)`;
}

/** The stored rows that the delivery leaves as they are. */
export function keptRows(table: string, classified: Classified | undefined): string {
  if (!classified?.plan) return table;
  return `(select t.* from ${table} t where not exists (
             select from ${classified.plan} p
             where p.row_id = t.ctid and p.row_table = t.tableoid and p.outcome in ('updated', 'deleted', 'absent')))`;
}

/** The stored rows that records would delete, each with the `_position` of its record. */
export function purgedRows({ load, plan }: Classified): string {
  return `(select p.position as _position, t.* from ${plan} p
           join ${load.table.name} t on t.ctid = p.row_id and t.tableoid = p.row_table where p.outcome = 'deleted')`;
}

export function futureRows(table: string, classified: Classified | undefined): string[] {
  return [keptRows(table, classified), ...(classified ? [proposedRows(classified)] : [])];
}
