import type { ValueType } from "../../domain/column.js";
import { maxRecordBytes, recordTooLarge } from "../format.js";
import { type Layout, layoutOf } from "../layout.js";
import type { Block, Reading } from "../reader.js";
import { TypedLines } from "../typed-lines.js";
import type { ParquetBlock } from "./cut.js";
import { Row } from "./row.js";
import { fieldsOf } from "./schema.js";

export function convert(block: ParquetBlock, reading: Reading): Block {
  const fields = fieldsOf(block.schema);
  const names = fields.map(({ element }) => element.name);
  const layout = layoutOf(names, reading, block.name);
  const row = new Row(block, fields, targetsOf(layout, reading));
  const lines = new TypedLines(reading, block.size);
  for (let record = block.firstRecord; record < block.firstRecord + block.records; record++) {
    if (row.advance() > maxRecordBytes) throw recordTooLarge(block.name, `number ${record}`);
    lines.add({ record, line: null }, layout, row);
  }
  return lines.writer.finish();
}

/** The type that each field's values go to. A field that is only looked at counts as text. */
function targetsOf(
  { fields, targets, into, purgeWhen, unnamed }: Layout,
  { columns }: Reading,
): (ValueType | undefined)[] {
  const types: (ValueType | undefined)[] = fields.map(() => undefined);
  for (const field of [...unnamed, ...(purgeWhen ?? []).map((when) => when.field)]) types[field] = { kind: "text" };
  for (const field of into?.fields ?? []) types[field] = { kind: "json", binary: true };
  for (const { field, column } of targets) types[field] = columns[column]!.type;
  return types;
}
