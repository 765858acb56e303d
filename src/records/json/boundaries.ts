import { LadingError } from "../../domain/errors.js";
import { backslash, lineFeed, quote, carriageReturn } from "../bytes.js";
import { maxRecordBytes, recordTooLarge } from "../format.js";
import { NextOf } from "../next-of.js";
import * as syntax from "./syntax.js";

const { closeBrace, closeBracket, comma, isSpace, openBrace, openBracket } = syntax;

/** What may come next between records. A file is an array if it starts with `[`, and JSON Lines otherwise. */
export type Expecting = "either" | "line" | "first element" | "element" | "nothing";

export interface Found {
  start: number;
  end: number;
  line: number;
}

/**
 * Whole strings and all that lies between them, up to the next bracket or line end. It passes bytes three times as fast
 * as a loop does. The bounds keep its stack small.
 */
const insideBrackets = /[^"{}[\]\n]*(?:"[^"\\\n]*(?:\\[^\n][^"\\\n]*){0,100}"[^"{}[\]\n]*){0,1000}/y;

/** Finds where records start and end in a stream, without judging what they hold. Offsets count from the file's start. */
export class Boundaries {
  /** The record whose end has not come yet. */
  private open: Found | undefined;
  private depth = 0;
  private inString = false;
  private afterBackslash = false;
  /** The byte that would make one line break with the last one passed, as LF does after CR. */
  private restOfBreak: number | undefined;
  /** The part that is being passed, with a character for each byte. */
  private readonly passing = { part: undefined as Buffer | undefined, text: "" };
  private readonly lineEnds = new NextOf([lineFeed, carriageReturn]);

  constructor(
    private readonly name: string,
    public expecting: Expecting,
    public line: number,
  ) {}

  get isBetweenRecords(): boolean {
    return this.open === undefined && this.restOfBreak === undefined;
  }

  /** Passes the next record in `part`, or as much of it as is there, and gives the place at which to go on. */
  advance(part: Buffer, at: number, offset: number, found: Found[]): number {
    if (!this.open) {
      for (; at < part.length && isSpace(part[at]); at++) this.passSpace(part[at]!);
      if (at === part.length) return at;
      this.restOfBreak = undefined;
      if (!this.startsRecord(part[at]!)) return at + 1;
      this.open = { start: offset + at, end: 0, line: this.line };
    }
    const separator = this.expecting === "line" ? this.lineEnds.find(part, at) : this.endOfElement(part, at);
    this.open.end = offset + (separator < 0 ? part.length : separator);
    if (this.open.end - this.open.start > maxRecordBytes) throw recordTooLarge(this.name, `on line ${this.open.line}`);
    if (separator < 0) return part.length;

    found.push(this.open);
    this.open = undefined;
    if (this.expecting === "line") return separator;
    this.expecting = part[separator] === comma ? "element" : "nothing";
    return separator + 1;
  }

  private passSpace(byte: number): void {
    const startsBreak = (byte === lineFeed || byte === carriageReturn) && byte !== this.restOfBreak;
    if (startsBreak) this.line++;
    this.restOfBreak = startsBreak ? lineFeed + carriageReturn - byte : undefined;
  }

  /** The last line needs no line end. */
  end(found: Found[]): void {
    if (this.open && this.expecting === "line") found.push(this.open);
  }

  refuseOpenArray(): void {
    if (this.expecting.endsWith("element")) throw this.unreadable("ends before its array is closed");
  }

  private startsRecord(byte: number): boolean {
    if (this.expecting === "nothing") throw this.unreadable("goes on after its array is closed");
    if (this.expecting === "either") {
      this.expecting = byte === openBracket ? "first element" : "line";
      return this.expecting === "line";
    }
    if (this.expecting === "line" || (byte !== comma && byte !== closeBracket)) return true;
    if (this.expecting === "element" || byte === comma) throw this.unreadable("has a comma too many in its array");
    this.expecting = "nothing";
    return false;
  }

  /** The offset of the comma or bracket after an element, or -1. The state is in locals for speed. */
  private endOfElement(part: Buffer, at: number): number {
    let { depth, inString } = this;
    if (this.afterBackslash && part[at] !== lineFeed) at++;
    this.afterBackslash = false;
    if (part !== this.passing.part) Object.assign(this.passing, { part, text: part.toString("latin1") });
    for (; at < part.length; at++) {
      if (depth > 0 && !inString) {
        insideBrackets.lastIndex = at;
        insideBrackets.test(this.passing.text);
        if ((at = insideBrackets.lastIndex) === part.length) break;
      }
      const byte = part[at]!;
      if (byte === quote) inString = !inString;
      else if (byte === lineFeed) this.line++;
      else if (inString) {
        if (byte !== backslash) continue;
        this.afterBackslash = at + 1 === part.length;
        if (part[at + 1] !== lineFeed) at++;
      } else if (byte === openBrace || byte === openBracket) depth++;
      else if (depth > 0) depth -= byte === closeBrace || byte === closeBracket ? 1 : 0;
      else if (byte === comma || byte === closeBracket) break;
    }
    this.depth = depth;
    this.inString = inString;
    return at < part.length ? at : -1;
  }

  private unreadable(finding: string): LadingError {
    return new LadingError(
      "file-unreadable",
      `${this.name} ${finding}, on line ${this.line}.`,
      "Ask the sender for one whole JSON array, or for one object on each line.",
    );
  }
}
