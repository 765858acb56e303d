import { backslash, tab } from "./bytes.js";
import { spareBuffers } from "./format.js";
import type { Rule } from "./values/rule.js";
import { viewOf } from "./words.js";

/** For each byte, the letter that follows a backslash in its place in COPY text; 0 where it stands for itself. */
export const copyEscapes = new Uint8Array(256);
for (const [character, letter] of Object.entries({ "\\": "\\", "\t": "t", "\n": "n", "\r": "r" })) {
  copyEscapes[character.charCodeAt(0)] = letter.charCodeAt(0);
}

/** Room after every field: for its tab, for the byte that a rule may add, and for a NULL or a number. */
const slack = 20;

/**
 * A growing buffer of COPY text. Each field ends in a tab, and `endLine` turns the last one into a line end.
 *
 * A draft is a field as it was sent, written after `length`. It counts only once `keepDraft` has found it plain.
 */
export class CopyText {
  length = 0;
  /** Of the buffer that `reserve` gives. */
  view: DataView;
  private bytes: Buffer;

  constructor(capacity: number) {
    this.bytes = spareBuffers.takeAtLeast(capacity + slack);
    this.view = viewOf(this.bytes);
  }

  /** Gives the buffer, with room for a field of this many bytes. */
  reserve(more: number): Buffer {
    if (this.length + more + slack <= this.bytes.length) return this.bytes;
    const grown = spareBuffers.takeAtLeast(this.length + more + slack);
    this.bytes.copy(grown, 0, 0, this.length);
    this.view = viewOf(grown);
    return (this.bytes = grown);
  }

  field(text: string | null): void {
    if (text === null) {
      const bytes = this.reserve(0);
      bytes[this.length] = backslash;
      bytes[this.length + 1] = 0x4e;
      return this.endField(this.length + 2);
    }
    if (this.draftText(text) >= 0) return this.endField(this.length + text.length);
    const escaped = text.replace(/[\\\t\n\r]/g, (c) => String.fromCharCode(backslash, copyEscapes[c.charCodeAt(0)]!));
    this.endField(this.length + this.reserve(escaped.length * 3).write(escaped, this.length));
  }

  /** Writes a whole number from 0 up without making a string of it. */
  wholeNumber(value: number): void {
    this.reserve(0);
    // In two halves, since division is several times faster on 32-bit integers.
    const high = Math.floor(value / 1e9);
    const middle = high > 0 ? this.writeDigits(this.length, high, 1) : this.length;
    this.endField(this.writeDigits(middle, value - high * 1e9, high > 0 ? 9 : 1));
  }

  /** Takes bytes that need no escape, and gives the draft's size. */
  draftBytes(source: Uint8Array, start: number, end: number): number {
    const bytes = this.reserve(end - start);
    for (let at = start, to = this.length; at < end; at++) bytes[to++] = source[at]!;
    return end - start;
  }

  /** Gives the draft's size, or -1 unless the text is short ASCII that needs no escape: only there is a loop fastest. */
  draftText(text: string): number {
    if (text.length > 64) return -1;
    const bytes = this.reserve(text.length);
    for (let at = 0, to = this.length; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code > 0x7f || copyEscapes[code] !== 0) return -1;
      bytes[to++] = code;
    }
    return text.length;
  }

  keepDraft(size: number, rule: Rule): boolean {
    const end = size < 0 ? size : rule.makePlain(this.bytes, this.length, this.length + size);
    if (end >= 0) this.endField(end);
    return end >= 0;
  }

  endLine(): void {
    this.bytes[this.length - 1] = 0x0a;
  }

  written(): Uint8Array {
    return this.bytes.subarray(0, this.length);
  }

  private endField(end: number): void {
    this.bytes[end] = tab;
    this.length = end + 1;
  }

  private writeDigits(start: number, value: number, atLeast: number): number {
    let width = 1;
    for (let limit = 10; limit <= value; limit *= 10) width++;
    const { bytes } = this;
    const end = start + Math.max(width, atLeast);
    for (let at = end - 1, rest = value | 0; at >= start; at--, rest = (rest / 10) | 0) bytes[at] = 0x30 + (rest % 10);
    return end;
  }
}
