import type { Slot } from "../block-writer.js";
import { quote } from "../bytes.js";
import type { CopyText } from "../copy-text.js";
import type { TypedRecord } from "../typed-lines.js";
import type { Value } from "../values/index.js";
import type { Properties } from "./properties.js";
import * as syntax from "./syntax.js";

const { closeBrace, comma, endOfValue, openBrace, openBracket, skipSpace, skipUnescaped, startOfValue } = syntax;
const startOfNull = 0x6e;

export type Flaw = "malformed" | "too deep" | "not an object" | "repeated property";

/** One record after another, as offsets into their UTF-8 bytes. */
export class JsonRecord implements TypedRecord {
  private bytes: Buffer = Buffer.alloc(0);
  private start = 0;
  private end = 0;
  private number = 0;

  constructor(private readonly properties: Properties) {}

  /** Moves to the record with this number, and says what is wrong with it, if anything is. */
  read(number: number, bytes: Buffer, start: number, end: number): Flaw | undefined {
    this.number = number;
    this.bytes = bytes;
    this.start = start;
    this.end = end;
    const flaw = bytes[start] === openBrace ? this.readProperties() : this.flawOf("not an object");
    if (flaw) this.properties.forgetNew();
    else this.properties.layOut(number);
    return flaw;
  }

  has(field: number): boolean {
    return this.properties.fields[field]!.record === this.number;
  }

  valueAt(field: number): Value {
    if (!this.has(field)) return undefined;
    const { bytes } = this;
    const { start, end, hasEscapes } = this.properties.fields[field]!;
    if (bytes[start] === startOfNull) return null;
    if (bytes[start] !== quote) return { kind: "json", text: bytes.toString("utf8", start, end) };
    const text = hasEscapes
      ? (JSON.parse(bytes.toString("utf8", start, end)) as string)
      : bytes.toString("utf8", start + 1, end - 1);
    return { kind: "string", text };
  }

  /** Numbers, booleans and strings without escapes hold nothing that COPY needs escaped. */
  writePlain(field: number, { converter }: Slot, copy: CopyText): boolean {
    const { bytes } = this;
    const { start, end, hasEscapes } = this.properties.fields[field]!;
    const first = bytes[start];
    if (hasEscapes || first === startOfNull || first === openBrace || first === openBracket) return false;
    const quotes = first === quote ? 1 : 0;
    const rule = converter.ruleFor(quotes ? "string" : "json");
    return copy.keepDraft(copy.draftBytes(bytes, start + quotes, end - quotes), rule);
  }

  text(): string {
    return this.bytes.toString("utf8", this.start, this.end).trimEnd();
  }

  private readProperties(): Flaw | undefined {
    const { bytes, end, number, properties } = this;
    let at = skipSpace(bytes, this.start + 1, end);
    let previous = properties.opening;
    while (previous !== properties.opening || bytes[at] !== closeBrace) {
      const property = properties.after(previous, bytes, at, end);
      if (!property) return "malformed";
      if (property.record === number) return this.flawOf("repeated property");
      const start = startOfValue(bytes, at + property.spelling.length, end);
      if (start < 0) return "malformed";

      const stop = bytes[start] === quote ? skipUnescaped(bytes, start + 1, end) : end;
      const isSimpleString = stop < end && bytes[stop] === quote;
      at = isSimpleString ? stop + 1 : endOfValue(bytes, start, end, 1);
      if (at < 0) return this.flawOf("malformed");
      property.record = number;
      property.start = start;
      property.end = at;
      property.hasEscapes = !isSimpleString && bytes[start] === quote;

      at = skipSpace(bytes, at, end);
      if (at === end || bytes[at] !== comma) break;
      at = skipSpace(bytes, at + 1, end);
      previous = property;
    }
    return at < end && bytes[at] === closeBrace && skipSpace(bytes, at + 1, end) === end ? undefined : "malformed";
  }

  /** A flaw of syntax comes before the one that was noticed. */
  private flawOf(noticed: Flaw): Flaw {
    const after = endOfValue(this.bytes, this.start, this.end, 0);
    if (after === syntax.tooDeep) return "too deep";
    return after >= 0 && skipSpace(this.bytes, after, this.end) === this.end ? noticed : "malformed";
  }
}
