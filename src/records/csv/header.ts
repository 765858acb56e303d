import iconv from "iconv-lite";
import { LadingError } from "../../domain/errors.js";
import { byteOrderMarkLength, toUtf8, wrongEncoding } from "../encodings.js";
import { fieldNameOf, layoutOf, looseName } from "../layout.js";
import type { Reading } from "../reader.js";
import { Dialect } from "./dialect.js";
import { parseRecord } from "./record.js";
import { Scanner } from "./scanner.js";

/** The header has to lie within these. */
export const headBytes = 1024 * 1024;
const headRecords = 100;

export interface Header {
  delimiter: string;
  fields: string[];
  /** Where the data records begin. */
  start: number;
  line: number;
}

/** The first records of a file, as one delimiter splits them. Each is read as if it were the header. */
function* candidates(
  head: Buffer,
  from: number,
  delimiter: string,
  { feed }: Reading,
): Generator<Header & { text: Buffer }> {
  const { recordSeparator } = feed.csv;
  const scanner = new Scanner(new Dialect(delimiter, recordSeparator, feed.encoding));
  const decoded = new Dialect(delimiter, recordSeparator, "UTF-8");
  for (let at = from, line = 1, found = 0; at < head.length && found < headRecords; at = scanner.next) {
    scanner.scan(head, at);
    line += scanner.lines;
    if (scanner.flaw === "unclosed quote") return;
    if (scanner.dialect.isBlank(head, at, scanner.end)) continue;
    found++;
    const text = head.subarray(at, scanner.end);
    const fields = parseRecord(Buffer.from(iconv.decode(text, feed.encoding)), decoded);
    yield { delimiter, fields, start: scanner.next, line, text };
  }
}

/** The number of fields that most records have, and how many have it. */
function usualWidth(records: Header[]): { width: number; count: number } {
  const counts = new Map<number, number>();
  for (const { fields } of records) counts.set(fields.length, (counts.get(fields.length) ?? 0) + 1);
  const [width, count] = [...counts].sort((a, b) => b[1] - a[1] || b[0] - a[0])[0] ?? [1, 0];
  return { width, count };
}

/** With no table to go by: the first full record, under the delimiter that splits the most records evenly. */
function byShape<Found extends Header>(splits: Found[][]): Found | undefined {
  const [best] = splits
    .map((records) => ({ records, ...usualWidth(records) }))
    .sort((a, b) => Number(b.width > 1) - Number(a.width > 1) || b.count - a.count || b.width - a.width);
  return best!.records.find((record) => isFull(record, best!.width)) ?? best!.records[0];
}

function isFull({ fields }: Header, width: number): boolean {
  return fields.length === width && fields.filter(Boolean).length * 2 > width;
}

function fieldNamesOf(columns: string[], { feed }: Reading): string[] {
  return columns.map((name) => looseName(fieldNameOf(name, feed)));
}

function knownNames(reading: Reading): Set<string> {
  const { columns, key } = reading;
  return new Set(fieldNamesOf(columns.length > 0 ? columns.map(({ name }) => name) : key, reading));
}

/** A value can happen to spell a column's name, as Indonesia's `ID` does. Then nothing else in its record is a name. */
function mayBeData(fields: string[], reading: Reading): boolean {
  const known = knownNames(reading);
  const names = fields.map(looseName).filter(Boolean);
  const unknown = names.filter((name) => !known.has(name));
  const looksLikeData = unknown.length > 1 || unknown.some((name) => /^\d|@/.test(name));
  return reading.columns.length > 0 && new Set(names.filter((name) => known.has(name))).size === 1 && looksLikeData;
}

function byNames<Found extends Header>(splits: Iterable<Found>[], reading: Reading): Found | undefined {
  const known = knownNames(reading);
  // An append may leave its key to the table.
  const required = reading.feed.action === "append" ? [] : fieldNamesOf(reading.key, reading);
  const found: { header: Found; named: number }[] = [];
  for (const split of splits) {
    const above: Found[] = [];
    for (const header of split) {
      if (found.some((earlier) => earlier.header.line < header.line)) break;
      const { fields } = header;
      const names = fields.map(looseName);
      const named = names.filter((name) => known.has(name)).length;
      const namesKey = named > 0 && required.every((name) => names.includes(name));
      const isAmongData = (): boolean =>
        above.some((record) => isFull(record, fields.length)) && mayBeData(fields, reading);
      if (namesKey && !isAmongData()) found.push({ header, named });
      above.push(header);
    }
  }
  return found.sort((a, b) => a.header.line - b.header.line || b.named - a.named)[0]?.header;
}

function noHeader(name: string, { feed, key }: Reading): LadingError {
  const names = key.map((column) => fieldNameOf(column, feed)).join(", ");
  const wanted = feed.action === "append" || key.length === 0 ? `a column of ${feed.table}` : `the key (${names})`;
  return new LadingError(
    "fields-mismatch",
    `${name} has no header: none of its first ${headRecords} records names ${wanted}.`,
    "Set `columns` if the field has another name, `csv.delimiter` for an unusual delimiter, or `csv.fields` if there is no header.",
  );
}

/** Fails if the fields do not fit the table. The message quotes them only where they are surely names. */
export function checkHeader({ fields }: Header, name: string, reading: Reading): void {
  try {
    layoutOf(fields, reading, name);
  } catch (error) {
    if (reading.feed.csv.fields || !mayBeData(fields, reading)) throw error;
    throw new LadingError(
      "fields-mismatch",
      `Of the ${fields.length} fields in the header of ${name}, only one names a column of ${reading.feed.table}. The others may be values, and are not shown.`,
      "Set `csv.fields` if there is no header, or else `columns` or `otherFields`.",
    );
  }
}

/** @param head The start of the file. */
export function findHeader(head: Buffer, name: string, reading: Reading): Header {
  const { csv, encoding } = reading.feed;
  const start = byteOrderMarkLength(head, encoding, name);
  const delimiters = csv.delimiter
    ? [csv.delimiter]
    : /\.tsv$/i.test(name)
      ? ["\t", ",", ";", "|"]
      : [",", ";", "\t", "|"];
  const splits = delimiters.map((delimiter) => candidates(head, start, delimiter, reading));

  if (csv.fields) {
    const fitting = splits.map(
      (split) => [...split].filter(({ fields }) => fields.length === csv.fields!.length).length,
    );
    return { delimiter: delimiters[fitting.indexOf(Math.max(...fitting))]!, fields: csv.fields, start, line: 1 };
  }
  const hasNames = reading.columns.length + reading.key.length > 0;
  const found = hasNames ? byNames(splits, reading) : byShape(splits.map((split) => [...split]));
  if (found) {
    const { text, ...header } = found;
    if (text.includes(0)) throw wrongEncoding(name, encoding);
    toUtf8(text, encoding, name);
    // Under the wrong separator the whole file would pass for a header, and its values for the names of fields.
    if (csv.recordSeparator && /[\r\n]/.test(text.toString("latin1").replace(/"[^"]*"/g, ""))) {
      const finding = `The header of ${name} does not end in ${csv.recordSeparator}.`;
      throw new LadingError("fields-mismatch", finding, "Mend `csv.recordSeparator`, or leave it out.");
    }
    return header;
  }

  if (/^[\s,;|]*$/.test(head.toString("latin1", start)))
    return { delimiter: delimiters[0]!, fields: [], start, line: 1 };
  if (head.includes(0)) throw wrongEncoding(name, encoding);
  toUtf8(head.subarray(0, head.lastIndexOf("\n") + 1), encoding, name);
  throw noHeader(name, reading);
}
