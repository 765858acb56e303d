import { parse } from "csv-parse/sync";
import { separatorTexts } from "../../domain/feed.js";
import type { BlockWriter, Slot } from "../block-writer.js";
import { quote, standsAt, tab } from "../bytes.js";
import type { Rule } from "../values/rule.js";
import { ordinaryBytesIn, repeated, viewOf, wordSize } from "../words.js";
import { type Dialect } from "./dialect.js";
import { Scanner } from "./scanner.js";

/** csv-parse decides what the fields of a record are. */
export function parseRecord(bytes: Buffer, { delimiterText, recordSeparator }: Dialect): string[] {
  const record_delimiter = recordSeparator ? separatorTexts[recordSeparator] : Object.values(separatorTexts);
  return (
    parse(bytes, { delimiter: delimiterText, record_delimiter, relax_quotes: true, relax_column_count: true })[0] ?? [
      "",
    ]
  );
}

/** Where a field goes, if anywhere, and its fast path. */
export interface Route {
  slot: Slot | undefined;
  makePlain: Rule["makePlain"];
}

/** The record at which a reader of UTF-8 CSV stands. A regular one is read straight from its bytes. */
export class CsvRecord extends Scanner {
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
    this.view = viewOf(bytes);
    this.nullText = Buffer.from(nullText);
  }

  read(start: number): void {
    this.moveTo(start);
    this.scan(this.bytes, start);
    if (!this.isRegular && !this.flaw) this.parsed = parseRecord(this.bytes.subarray(start, this.end), this.dialect);
  }

  /**
   * Reads the record and writes its fields in one pass. If it says no, the record is not a regular one whose values fit,
   * and has to be read again. Afterwards `valueAt` knows only the fields that were not plain.
   *
   * Most of a worker's time goes here. With its state in `copy`, or a function for the plain field, it takes a third more.
   */
  readInto(writer: BlockWriter, routes: Route[], start: number): boolean {
    const { bytes, dialect, view } = this;
    const { copy } = writer;
    const { length } = bytes;
    const delimiter = dialect.delimiter.length === 1 ? dialect.delimiter[0]! : -1;
    const delimiters = repeated(dialect.delimiter[0]!);
    let draft = copy.reserve(length - start + routes.length);
    let { view: draftView, length: to } = copy;
    this.moveTo(start);

    for (let field = 0, at = start; ; field++, at += dialect.delimiter.length) {
      const { slot, makePlain } = routes[field]!;
      const fieldStart = at;
      const draftStart = to;
      const isQuoted = at < length && bytes[at] === quote;
      if (isQuoted) at++;
      for (let passed = wordSize; passed === wordSize && at + wordSize <= length; at += passed, to += passed) {
        const word = view.getInt32(at, true);
        draftView.setInt32(to, word, true);
        passed = ordinaryBytesIn(word, isQuoted ? 0 : delimiters);
      }
      const isClosed = !isQuoted || bytes[at++] === quote;
      const isWhole = isClosed && ((at < length && bytes[at] === delimiter) || dialect.endsFieldAt(bytes, at));

      if (isWhole && to > draftStart && !this.isNull(fieldStart, at) && (to = makePlain(draft, draftStart, to)) >= 0) {
        draft[to++] = tab;
      } else {
        this.fields = field;
        at = this.scanField(bytes, fieldStart);
        copy.length = draftStart;
        if (slot && !writer.writeValue(slot, this.valueAt(field))) return false;
        draft = copy.reserve(length - at + routes.length);
        ({ view: draftView, length: to } = copy);
      }

      if (field === routes.length - 1) {
        copy.length = to;
        return this.endsAt(bytes, at) && this.isRegular && !this.flaw;
      }
      if (at >= length || (bytes[at] !== delimiter && !dialect.isDelimiterAt(bytes, at))) return false;
    }
  }

  get isBlank(): boolean {
    return this.dialect.isBlank(this.bytes, this.start, this.end);
  }

  valueAt(field: number): string | null {
    const { places } = this;
    const start = places[3 * field]!;
    const end = places[3 * field + 1]!;
    const isQuoted = places[3 * field + 2] === 1;
    if (!isQuoted && this.isNull(start, end)) return null;
    if (this.parsed) return this.parsed[field]!;
    const text = this.bytes.toString("utf8", start, end);
    return isQuoted ? text.replaceAll('""', '"') : text;
  }

  values(): (string | null)[] {
    return Array.from({ length: this.fields }, (_, field) => this.valueAt(field));
  }

  text(): string {
    return this.bytes.toString("utf8", this.start, this.end);
  }

  private moveTo(start: number): void {
    this.start = start;
    this.parsed = undefined;
    this.begin();
  }

  private isNull(start: number, end: number): boolean {
    return start === end || (end - start === this.nullText.length && standsAt(this.bytes, start, end, this.nullText));
  }
}
