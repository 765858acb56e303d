import iconv from "iconv-lite";
import { separatorTexts, type Encoding, type RecordSeparator } from "../../domain/feed.js";
import { carriageReturn, lineFeed, standsAt } from "../bytes.js";

/** Ctrl-Z, with which DOS programs and `copy` end a text file. */
const endOfFileMark = 0x1a;

/** CR-LF and LF-CR are one line break each. */
export function lineBreakLength(bytes: Buffer, at: number): number {
  return bytes[at]! + (bytes[at + 1] ?? 0) === lineFeed + carriageReturn ? 2 : 1;
}

/** What separates a file's fields and records, as bytes. */
export class Dialect {
  readonly delimiter: Buffer;
  private readonly separator: Buffer | undefined;

  /** @param recordSeparator Without one, every line break outside quotes ends a record. */
  constructor(
    readonly delimiterText: string,
    readonly recordSeparator: RecordSeparator | undefined,
    encoding: Encoding,
  ) {
    this.delimiter = encoding === "UTF-8" ? Buffer.from(delimiterText) : iconv.encode(delimiterText, encoding);
    this.separator = recordSeparator && Buffer.from(separatorTexts[recordSeparator]);
  }

  isDelimiterAt(bytes: Buffer, at: number): boolean {
    const { delimiter } = this;
    return bytes[at] === delimiter[0] && (delimiter.length === 1 || standsAt(bytes, at, bytes.length, delimiter));
  }

  /** The length of the record separator at a line break, or 0 if the break is part of a field. */
  separatorAt(bytes: Buffer, at: number): number {
    if (!this.separator) return lineBreakLength(bytes, at);
    return standsAt(bytes, at, bytes.length, this.separator) ? this.separator.length : 0;
  }

  endsFieldAt(bytes: Buffer, at: number): boolean {
    if (at >= bytes.length || this.isDelimiterAt(bytes, at)) return true;
    return (bytes[at] === lineFeed || bytes[at] === carriageReturn) && this.separatorAt(bytes, at) > 0;
  }

  /** A line of nothing but delimiters and spaces is no record. */
  isBlank(bytes: Buffer, start: number, end: number): boolean {
    if (end - start === 1 && bytes[start] === endOfFileMark) return true;
    for (let at = start; at < end; at++) {
      if (this.isDelimiterAt(bytes, at)) at += this.delimiter.length - 1;
      else if (bytes[at] !== 0x20 && bytes[at] !== 0x09) return false;
    }
    return true;
  }
}
