import { separatorTexts, type Encoding, type RecordSeparator } from "../domain/feed.js";
import { quote } from "../records/bytes.js";

export interface RecordRules {
  encoding: Encoding;
  recordSeparator: RecordSeparator;
  /** Unset, any of those that feeds recognise by themselves. */
  delimiter?: string;
}

/**
 * Finds where records end, in bytes as they were sent: pieces are cut and joined without being decoded, so UTF-16 is
 * scanned here too. A quote opens a field only at its start, and a separator inside such a field ends nothing.
 */
export class RecordEnds {
  private readonly separator: number[];
  /** 1 at each delimiter's code. */
  private readonly delimiters: Uint8Array;
  private readonly isWide: boolean;
  private place: "field-start" | "bare" | "quoted" | "after-quote" = "field-start";
  private previous = -1;
  private halfUnit = -1;

  /** @param rules For UTF-16, the encoding must name the byte order. */
  constructor(
    private readonly rules: RecordRules,
    private position: number,
  ) {
    const codesOf = (text: string): number[] => [...text].map((character) => character.charCodeAt(0));
    this.separator = codesOf(separatorTexts[rules.recordSeparator]);
    this.isWide = rules.encoding.startsWith("UTF-16");
    this.delimiters = new Uint8Array(this.isWide ? 2 ** 16 : 2 ** 8);
    for (const code of codesOf(rules.delimiter ?? ",;\t|")) this.delimiters[code] = 1;
  }

  /** Takes the next bytes, and gives the position after each record that ends in them. */
  in(bytes: Buffer): number[] {
    const ends: number[] = [];
    const last = this.separator.at(-1);
    for (let at = 0; at < bytes.length; at++) {
      // Of a run of ordinary bytes, only the last can matter to what follows.
      if (!this.isWide && bytes[at] !== quote && bytes[at] !== last) {
        while (at + 1 < bytes.length && bytes[at + 1] !== quote && bytes[at + 1] !== last) at++;
      }
      let unit = bytes[at]!;
      if (this.isWide) {
        const half = this.halfUnit;
        this.halfUnit = half < 0 ? unit : -1;
        if (half < 0) continue;
        unit = this.rules.encoding === "UTF-16LE" ? half | (unit << 8) : (half << 8) | unit;
      }
      if (this.endsRecord(unit)) ends.push(this.position + at + 1);
    }
    this.position += bytes.length;
    return ends;
  }

  private endsRecord(unit: number): boolean {
    const { separator, previous, place } = this;
    this.previous = unit;
    if (place === "quoted") {
      if (unit === quote) this.place = "after-quote";
      return false;
    }
    const isEnd = separator.length === 1 ? unit === separator[0] : previous === separator[0] && unit === separator[1];
    if (unit === quote && place !== "bare") this.place = "quoted";
    else this.place = isEnd || this.delimiters[unit] === 1 ? "field-start" : "bare";
    return isEnd;
  }
}
