import { columnsOf } from "../block-writer.js";
import { conversionSize, planByCutting, readSpan, type ChunkOf } from "../chunks.js";
import { toUtf8 } from "../encodings.js";
import { asBuffer, spareBuffers, type Format } from "../format.js";
import { layoutOf } from "../layout.js";
import type { Block, Reading } from "../reader.js";
import { TypedLines } from "../typed-lines.js";
import { cutFrom, cutWhole } from "./cut.js";
import type { CsvBlock } from "./cutter.js";
import { Dialect } from "./dialect.js";
import { CsvRecord } from "./record.js";

/** Calls back at each record of a block, with its number and its line. */
export function forEachRecord(
  raw: CsvBlock,
  { feed }: Reading,
  visit: (current: CsvRecord, record: number, line: number) => void,
): void {
  const bytes = toUtf8(asBuffer(raw.bytes), feed.encoding, raw.name);
  const current = new CsvRecord(
    bytes,
    new Dialect(raw.delimiter, feed.csv.recordSeparator, "UTF-8"),
    feed.csv.nullText,
  );
  for (let at = 0, { line, firstRecord: record } = raw; at < bytes.length; at = current.next, line += current.lines) {
    if (current.read(at)) visit(current, record++, line);
  }
}

function convert(raw: CsvBlock, reading: Reading): Block {
  const layout = layoutOf(raw.fields, reading, raw.name);
  const lines = new TypedLines(reading, raw.bytes.length + 40 * raw.records, columnsOf(layout));
  const expected = raw.fields.length;
  forEachRecord(raw, reading, (current, record, line) => {
    if (!current.flaw && current.fields === expected) return lines.add({ record, line }, layout, current);
    const reason = current.flaw
      ? "has text after the closing quote of a field"
      : `has ${current.fields} ${current.fields === 1 ? "field" : "fields"} instead of ${expected}`;
    lines.writer.reject({ record, line, column: null, reason, text: current.text() });
  });
  return lines.writer.finish();
}

/** CSV and TSV. */
export const csv: Format<CsvBlock, ChunkOf<CsvBlock>> = {
  plan: (file, reading, bytes) =>
    planByCutting(file, reading, (blockSize) => cutWhole({ name: file.name, bytes }, reading, 1, blockSize)),
  cutChunk: (file, reading, chunk) =>
    cutFrom(chunk, readSpan(file, chunk, spareBuffers), reading.feed, conversionSize(reading)),
  cutStream: (entry, reading, firstRecord) => cutWhole(entry, reading, firstRecord, conversionSize(reading)),
  convert,
};
