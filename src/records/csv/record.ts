import { parse } from "csv-parse/sync";
import { separatorTexts } from "../../domain/feed.js";
import type { Slot } from "../block-writer.js";
import { standsAt } from "../bytes.js";
import { stride, type CopyText } from "../copy-text.js";
import type { TypedRecord } from "../typed-lines.js";
import { type Dialect } from "./dialect.js";
import { Mark, Scanner } from "./scanner.js";

/** csv-parse decides what the fields of a record are. */
export function parseRecord(bytes: Buffer, { delimiterText, recordSeparator }: Dialect): string[] {
  const record_delimiter = recordSeparator ? separatorTexts[recordSeparator] : Object.values(separatorTexts);
  return (
    parse(bytes, { delimiter: delimiterText, record_delimiter, relax_quotes: true, relax_column_count: true })[0] ?? [
      "",
    ]
  );
}

/** The record at which a reader of UTF-8 CSV stands. A regular one is read straight from its bytes. */
export class CsvRecord extends Scanner implements TypedRecord {
  private start = 0;
  private parsed: string[] | undefined;
  private readonly nullText: Buffer;
  private readonly view: DataView;

  constructor(
    private readonly bytes: Buffer,
    dialect: Dialect,
    nullText = "",
  ) {
    super(dialect);
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.nullText = Buffer.from(nullText);
  }

  /** Moves to the record at an offset, and says whether it is more than a blank line. */
  read(start: number): boolean {
    this.start = start;
    this.scan(this.bytes, start);
    this.parsed =
      this.isRegular || this.flaw ? undefined : parseRecord(this.bytes.subarray(start, this.end), this.dialect);
    return !this.dialect.isBlank(this.bytes, start, this.end);
  }

  has(): boolean {
    return true;
  }

  valueAt(field: number): string | null {
    const { places, bytes } = this;
    const start = places[3 * field]!;
    const end = places[3 * field + 1]!;
    const marks = places[3 * field + 2]!;
    if (!(marks & Mark.quoted) && this.isNull(start, end)) return null;
    if (this.parsed) return this.parsed[field]!;
    const text = bytes.toString("utf8", start, end);
    return marks === (Mark.quoted | Mark.escapes) ? text.replaceAll('""', '"') : text;
  }

  values(): (string | null)[] {
    return Array.from({ length: this.fields }, (_, field) => this.valueAt(field));
  }

  writePlain(field: number, slot: Slot, copy: CopyText): boolean {
    const { places, bytes } = this;
    const start = places[3 * field]!;
    const end = places[3 * field + 1]!;
    if (places[3 * field + 2]! & Mark.escapes || this.isNull(start, end)) return false;
    if (!slot.converter.rule.isPlain(bytes, start, end)) return false;
    if (end + stride <= bytes.length) copy.escapedFieldOf(this.view, start, end);
    else copy.escapedField(bytes, start, end);
    return true;
  }

  text(): string {
    return this.bytes.toString("utf8", this.start, this.end);
  }

  private isNull(start: number, end: number): boolean {
    return start === end || (end - start === this.nullText.length && standsAt(this.bytes, start, end, this.nullText));
  }
}
