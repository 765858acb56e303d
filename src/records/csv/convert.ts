import { countOf } from "../../domain/units.js";
import { BlockWriter, columnsOf } from "../block-writer.js";
import { toUtf8 } from "../encodings.js";
import { asBuffer } from "../format.js";
import { isPurging, layoutOf, strayField, type Layout } from "../layout.js";
import type { Block, Reading } from "../reader.js";
import { neverPlain } from "../values/rule.js";
import type { CsvBlock } from "./cutter.js";
import { Dialect } from "./dialect.js";
import { CsvRecord, type Route } from "./record.js";

/** Room for a line's position and other marks, and for a few NULLs, which are longer than empty fields. */
const extraBytesPerRecord = 40;

export function convert(raw: CsvBlock, reading: Reading): Block {
  const { csv, encoding, action } = reading.feed;
  const bytes = toUtf8(asBuffer(raw.bytes), encoding, raw.name);
  const current = new CsvRecord(bytes, new Dialect(raw.delimiter, csv.recordSeparator, "UTF-8"), csv.nullText);
  const layout = layoutOf(raw.fields, reading, raw.name);
  const writer = new BlockWriter(reading, columnsOf(layout), bytes.length + extraBytesPerRecord * raw.records);
  const routes = routesOf(layout, writer);
  const usualKind = writer.kindOf(columnsOf(layout), action === "purge");
  const hasFastPath = !layout.into && writer.missingColumns(usualKind.purges).length === 0;
  const valueAt = (field: number): string | null => current.valueAt(field);

  function addUsual(start: number, record: number, line: number): boolean {
    writer.beginLine(record, line, usualKind);
    const isUsual =
      current.readInto(writer, routes, start) &&
      !current.isBlank &&
      isPurging(layout, valueAt) === usualKind.purges &&
      strayField(layout, valueAt) === undefined;
    return writer.endLine(isUsual);
  }

  /** Says no to a blank line. */
  function addAny(start: number, record: number, line: number): boolean {
    current.read(start);
    if (current.isBlank) return false;
    const reason = flawOf(current, routes.length);
    if (reason) writer.reject({ record, line, column: null, reason, text: current.text() });
    else writer.add({ record, line }, layout, current.values(), () => current.text());
    return true;
  }

  for (let at = 0, { line, firstRecord: record } = raw; at < bytes.length; at = current.next, line += current.lines) {
    if ((hasFastPath && addUsual(at, record, line)) || addAny(at, record, line)) record++;
  }
  return writer.finish();
}

function routesOf(layout: Layout, writer: BlockWriter): Route[] {
  const fields = writer.fieldsOf(layout);
  return layout.fields.map((_, field) => {
    const slot = writer.slots[fields.indexOf(field)];
    const decidesPurge = layout.purgeWhen?.some((condition) => condition.field === field);
    return { slot, makePlain: slot && !decidesPurge ? slot.converter.rule.makePlain : neverPlain };
  });
}

function flawOf({ flaw, fields }: CsvRecord, expected: number): string | undefined {
  if (flaw) return "has text after the closing quote of a field";
  return fields === expected ? undefined : `has ${countOf(fields, "field")} instead of ${expected}`;
}
