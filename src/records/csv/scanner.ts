import { carriageReturn, lineFeed, quote } from "../bytes.js";
import { NextOf } from "../next-of.js";
import { lineBreakLength, type Dialect } from "./dialect.js";

/** What a field needs before COPY can have it. */
export const Mark = {
  quoted: 1,
  /** It holds a doubled quote, or a byte that COPY escapes. */
  escapes: 2,
};

/** Bytes at which the scan of a field has to look twice. */
const specialBytes = [quote, lineFeed, carriageReturn, 0x09, 0x5c, 0];

/**
 * Finds the fields of one record after another without making strings. It follows csv-parse with `relax_quotes`: only
 * a quote at the start of a field opens one, and the first that is not doubled closes it.
 */
export class Scanner {
  /** Of the last record: where its text ends, where the next begins, and how many lines it takes. */
  end = 0;
  next = 0;
  lines = 0;
  flaw: "unclosed quote" | "text after quote" | undefined;
  /** False if a quote stands inside an unquoted field, which is left to csv-parse. */
  isRegular = true;
  fields = 0;
  /** For each field: its start and end without its quotes, and its marks. */
  places = new Int32Array(3 * 64);
  private readonly isSpecial = new Uint8Array(256);

  constructor(readonly dialect: Dialect) {
    for (const byte of [...specialBytes, dialect.delimiter[0]!]) this.isSpecial[byte] = 1;
  }

  scan(bytes: Buffer, start: number): void {
    const { dialect, isSpecial } = this;
    const { length } = bytes;
    this.fields = this.lines = 0;
    this.flaw = undefined;
    this.isRegular = true;

    for (let at = start; ; at += dialect.delimiter.length) {
      const fieldStart = at;
      let marks = 0;
      if (at < length && bytes[at] === quote) {
        marks = Mark.quoted;
        for (at++; ; at++) {
          while (at < length && isSpecial[bytes[at]!] === 0) at++;
          if (at >= length) return this.conclude(length, 0, "unclosed quote");
          const byte = bytes[at]!;
          if (byte === quote && (++at >= length || bytes[at] !== quote)) break;
          if (byte === lineFeed || byte === carriageReturn) at += this.passLineBreak(bytes, at) - 1;
          if (specialBytes.includes(byte)) marks |= Mark.escapes;
        }
      }

      const afterQuote = at;
      let separator = 0;
      for (; ; at++) {
        while (at < length && isSpecial[bytes[at]!] === 0) at++;
        if (at >= length || dialect.isDelimiterAt(bytes, at)) break;
        const byte = bytes[at]!;
        if (byte === lineFeed || byte === carriageReturn) {
          if ((separator = dialect.separatorAt(bytes, at)) > 0) break;
          // Not the whole line break, whose second byte may begin the separator.
          if (lineBreakLength(bytes, at) === 1) this.lines++;
        }
        if (byte === quote) this.isRegular = false;
        marks |= Mark.escapes;
      }

      if (marks & Mark.quoted && at > afterQuote) this.flaw = "text after quote";
      const quotes = marks & Mark.quoted;
      this.addField(fieldStart + quotes, at - quotes, marks);
      if (separator > 0 || at >= length) return this.conclude(at, separator, this.flaw);
    }
  }

  private passLineBreak(bytes: Buffer, at: number): number {
    this.lines++;
    return lineBreakLength(bytes, at);
  }

  private addField(start: number, end: number, marks: number): void {
    const at = 3 * this.fields++;
    if (at === this.places.length) {
      const grown = new Int32Array(at * 2);
      grown.set(this.places);
      this.places = grown;
    }
    const { places } = this;
    places[at] = start;
    places[at + 1] = end;
    places[at + 2] = marks;
  }

  private conclude(end: number, separator: number, flaw: Scanner["flaw"]): void {
    this.end = end;
    this.next = end + separator;
    this.lines++;
    this.flaw = flaw;
  }
}

/** For cutting, which needs no fields. A line without a quote is passed at the speed of `indexOf`. */
export class Skimmer extends Scanner {
  private readonly stops = new NextOf([quote, lineFeed, carriageReturn]);

  skim(bytes: Buffer, start: number): void {
    const end = this.stops.find(bytes, start);
    const separator = end < 0 || bytes[end] === quote ? 0 : this.dialect.separatorAt(bytes, end);
    if (separator === 0) return this.scan(bytes, start);
    this.end = end;
    this.next = end + separator;
    this.lines = 1;
    this.flaw = undefined;
  }
}
