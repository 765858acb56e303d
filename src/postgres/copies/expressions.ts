import type { ValueType } from "../../domain/column.js";
import type { CopyField } from "../../domain/copy.js";
import { quoteText } from "../database.js";

// SQL fragments about one field of a staged record.

/** Casts to text the types whose binary form is not their value. `money` goes by way of numeric to lose its locale. */
function castFor(type: ValueType): string {
  const [{ kind }, brackets] = type.kind === "array" ? [type.element, "[]"] : [type, ""];
  if (kind === "numeric") return `::numeric${brackets}::text${brackets}`;
  return ["text", "enum", "json", "other"].includes(kind) ? `::text${brackets}` : "";
}

export function valueOf({ type, column, whenPurging, whenLoading }: CopyField): string {
  const loading = whenLoading === undefined ? "null" : quoteText(whenLoading);
  const value = column === null ? loading : `c${column}${castFor(type)}`;
  return whenPurging === undefined ? value : `case when purges then ${quoteText(whenPurging)} else ${value} end`;
}

/** SQL that is true of a value that no Parquet type holds: NaN in a decimal, an infinite date, an array of arrays. */
export function isIrregular({ type, column }: CopyField): string {
  const value = `c${column}`;
  const { kind } = type.kind === "array" ? type.element : type;
  const hasSpecials = ["numeric", "date", "timestamp"].includes(kind);
  if (type.kind === "array") return `${value}::text ~ '^([{][{]|[[])${hasSpecials ? "|NaN|infinity" : ""}'`;
  if (!hasSpecials) return "false";
  return kind === "numeric" ? `${value}::numeric = 'NaN'` : `not isfinite(${value})`;
}

/** SQL that is true of a value that leaves nothing but spaces, or a Ctrl-Z, in a CSV line. */
export function isBlank(field: CopyField): string {
  const value = `(${valueOf(field)})`;
  return field.type.kind === "text"
    ? `coalesce(${value} collate "C" ~ '^([ \\t]+|\\u001a)$', true)`
    : `${value} is null`;
}
