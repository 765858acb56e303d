import { carriageReturn, lineFeed, quote } from "../bytes.js";
import { NextOf } from "../next-of.js";
import { lineBreakLength, type Dialect } from "./dialect.js";

/** Besides the delimiter, the bytes at which the scan of a field has to look twice. */
const specialBytes = [quote, lineFeed, carriageReturn];

function tableOf(members: number[]): Uint8Array {
  const table = new Uint8Array(256);
  for (const byte of members) table[byte] = 1;
  return table;
}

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
  /** For each field: its start and end without its quotes, and 1 if it has any. */
  places = new Int32Array(3 * 64);
  private readonly stopsInQuotes = tableOf(specialBytes);
  private readonly stopsOutside: Uint8Array;

  constructor(readonly dialect: Dialect) {
    this.stopsOutside = tableOf([...specialBytes, dialect.delimiter[0]!]);
  }

  scan(bytes: Buffer, start: number): void {
    this.begin();
    let at = this.scanField(bytes, start);
    while (!this.endsAt(bytes, at)) at = this.scanField(bytes, at + this.dialect.delimiter.length);
  }

  protected begin(): void {
    this.fields = this.lines = 0;
    this.flaw = undefined;
    this.isRegular = true;
  }

  /** Adds the field that starts at an offset, and gives the offset after it. */
  protected scanField(bytes: Buffer, start: number): number {
    const { dialect, stopsInQuotes, stopsOutside } = this;
    const { length } = bytes;
    const quotes = start < length && bytes[start] === quote ? 1 : 0;
    let at = start + quotes;
    for (; quotes; at++) {
      while (at < length && stopsInQuotes[bytes[at]!] === 0) at++;
      if (at >= length) {
        this.flaw = "unclosed quote";
        break;
      }
      const byte = bytes[at]!;
      if (byte === quote && (++at >= length || bytes[at] !== quote)) break;
      if (byte === lineFeed || byte === carriageReturn) at += this.passLineBreak(bytes, at) - 1;
    }

    const afterQuote = at;
    for (; ; at++) {
      while (at < length && stopsOutside[bytes[at]!] === 0) at++;
      if (dialect.endsFieldAt(bytes, at)) break;
      const byte = bytes[at]!;
      // Not the whole line break, whose second byte may begin the separator.
      if ((byte === lineFeed || byte === carriageReturn) && lineBreakLength(bytes, at) === 1) this.lines++;
      if (byte === quote) this.isRegular = false;
    }
    if (quotes && at > afterQuote) this.flaw = "text after quote";
    this.addField(start + quotes, at - quotes, quotes);
    return at;
  }

  /** Concludes the record, if it is the last field that ends here. */
  protected endsAt(bytes: Buffer, at: number): boolean {
    const goesOn = at < bytes.length;
    if (goesOn && this.dialect.isDelimiterAt(bytes, at)) return false;
    this.end = at;
    this.next = goesOn ? at + this.dialect.separatorAt(bytes, at) : at;
    this.lines++;
    return true;
  }

  private passLineBreak(bytes: Buffer, at: number): number {
    this.lines++;
    return lineBreakLength(bytes, at);
  }

  private addField(start: number, end: number, quotes: number): void {
    const at = 3 * this.fields++;
    if (at >= this.places.length) {
      const grown = new Int32Array(at * 2);
      grown.set(this.places);
      this.places = grown;
    }
    const { places } = this;
    places[at] = start;
    places[at + 1] = end;
    places[at + 2] = quotes;
  }
}

/** For cutting, which needs no fields. A line without a quote is passed at the speed of `indexOf`. */
export class Skimmer extends Scanner {
  private readonly stops = new NextOf(specialBytes);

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
