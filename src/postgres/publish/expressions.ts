import { quoteName } from "../database.js";
import type { ForeignKey } from "../catalog/constraints.js";
import type { TableColumn } from "../catalog/table.js";
import type { Load } from "./load.js";

// SQL fragments about a staged record `s` and the table's row `t`.

export function columnIndex({ table }: Load, name: string): number {
  return table.columns.findIndex((column) => column.name === name);
}

export function stagedValue(load: Load, name: string): string {
  return `s.c${columnIndex(load, name)}`;
}

export function storedValue(name: string): string {
  return `t.${quoteName(name)}`;
}

export function stagedKey(load: Load): string {
  return load.key.map((name) => stagedValue(load, name)).join(", ");
}

export function keysMatch(load: Load): string {
  return load.key.map((name) => `${storedValue(name)} = ${stagedValue(load, name)}`).join(" and ");
}

export function refersTo({ childColumns, parentColumns }: ForeignKey, child: string, parent: string): string {
  const pairs = childColumns.map(
    (column, at) => `${child}.${quoteName(column)} = ${parent}.${quoteName(parentColumns[at]!)}`,
  );
  return pairs.join(" and ");
}

export function isOlderThanRow(load: Load): string {
  return load.version ? `(${stagedValue(load, load.version)} < ${storedValue(load.version)}) is true` : "false";
}

/** The record's value for a column, or `otherwise` if the record lacks it. */
export function valueOr(load: Load, index: number, otherwise: string): string {
  if (!load.present.has(index)) return otherwise;
  if (!load.lacking.has(index)) return `s.c${index}`;
  const { baseType } = load.table.columns[index]!;
  return `case when get_bit(s.lacks, ${index}) = 1 then (${otherwise})::${baseType} else s.c${index} end`;
}

export interface Assignment {
  column: TableColumn;
  value: string;
}

export function insertedValues(load: Load): Assignment[] {
  return load.table.columns.flatMap((column, index) =>
    load.present.has(index) ? [{ column, value: valueOr(load, index, column.expression ?? "null") }] : [],
  );
}

export function updatedValues(load: Load): Assignment[] {
  return load.table.columns.flatMap((column, index) =>
    load.present.has(index) && !load.key.includes(column.name)
      ? [{ column, value: valueOr(load, index, storedValue(column.name)) }]
      : [],
  );
}

/** Compares as text wherever the type's own equality is missing, or is blind to a difference such as 1.0 and 1.00. */
export function isStoredAlready({ column, value }: Assignment): string {
  const { type } = column;
  const equalityIsExact =
    ["integer", "boolean", "date", "time", "timestamp", "uuid", "bytea"].includes(type.kind) ||
    (type.kind === "numeric" && type.scale !== undefined);
  const comparable = (side: string): string => (equalityIsExact ? side : `(${side})::text collate "C"`);
  return `${comparable(value)} is not distinct from ${comparable(storedValue(column.name))}`;
}
