import { backslash, tab } from "./bytes.js";

/** How far `escapedFieldOf` may read past the end of a field. */
export const stride = 16;

/** For each byte, the letter that follows a backslash in its place in COPY text; 0 where it stands for itself. */
export const copyEscapes = new Uint8Array(256);
for (const [character, letter] of Object.entries({ "\\": "\\", "\t": "t", "\n": "n", "\r": "r" })) {
  copyEscapes[character.charCodeAt(0)] = letter.charCodeAt(0);
}

/** A growing buffer of COPY text. Each field ends in a tab, and `endLine` turns the last one into a line end. */
export class CopyText {
  /** Open to a fast path, which calls `reserve` and then writes fields itself. Growing replaces it. */
  bytes: Buffer;
  length = 0;
  private view: DataView;

  constructor(capacity: number) {
    this.bytes = Buffer.allocUnsafeSlow(capacity);
    this.view = new DataView(this.bytes.buffer);
  }

  reserve(more: number): void {
    if (this.length + more <= this.bytes.length) return;
    const grown = Buffer.allocUnsafeSlow(Math.ceil((this.length + more) * 1.5));
    this.bytes.copy(grown, 0, 0, this.length);
    this.bytes = grown;
    this.view = new DataView(grown.buffer);
  }

  field(text: string | null): void {
    this.reserve(text === null ? 3 : text.length * 3 + 1);
    if (text === null) {
      this.bytes[this.length++] = backslash;
      this.bytes[this.length++] = 0x4e;
    } else if (!this.writeShortAscii(text)) {
      const escaped = text.replace(/[\\\t\n\r]/g, (c) => String.fromCharCode(backslash, copyEscapes[c.charCodeAt(0)]!));
      this.length += this.bytes.write(escaped, this.length);
    }
    this.bytes[this.length++] = tab;
  }

  /** Writes bytes that are COPY text already. */
  escapedField(source: Uint8Array, start: number, end: number): void {
    this.reserve(end - start + 1);
    const { bytes } = this;
    let to = this.length;
    for (let at = start; at < end; at++) bytes[to++] = source[at]!;
    bytes[to] = tab;
    this.length = to + 1;
  }

  /** Writes a whole number from 0 up without making a string of it. */
  wholeNumber(value: number): void {
    this.reserve(18);
    // In two halves, since division is several times faster on 32-bit integers.
    const high = Math.floor(value / 1e9);
    if (high > 0) this.writeDigits(high, 1);
    this.writeDigits(value - high * 1e9, high > 0 ? 9 : 1);
    this.bytes[this.length++] = tab;
  }

  /** As `escapedField`, in strides that run past the field's end: a loop's last turn costs more than the extra bytes. */
  escapedFieldOf(source: DataView, start: number, end: number): void {
    this.reserve(end - start + stride);
    const { view, length } = this;
    for (let at = start, to = length; at < end; at += stride, to += stride) {
      view.setInt32(to, source.getInt32(at, true), true);
      view.setInt32(to + 4, source.getInt32(at + 4, true), true);
      view.setInt32(to + 8, source.getInt32(at + 8, true), true);
      view.setInt32(to + 12, source.getInt32(at + 12, true), true);
    }
    this.length += end - start;
    this.bytes[this.length++] = tab;
  }

  endLine(): void {
    this.bytes[this.length - 1] = 0x0a;
  }

  written(): Uint8Array {
    return this.bytes.subarray(0, this.length);
  }

  private writeDigits(value: number, atLeast: number): void {
    let width = 1;
    for (let limit = 10; limit <= value; limit *= 10) width++;
    const { bytes, length: start } = this;
    this.length += Math.max(width, atLeast);
    for (let at = this.length - 1, rest = value | 0; at >= start; at--, rest = (rest / 10) | 0) {
      bytes[at] = 0x30 + (rest % 10);
    }
  }

  /** For a short text, a loop is faster than a call into Node. */
  private writeShortAscii(text: string): boolean {
    if (text.length > 64) return false;
    const { bytes, length } = this;
    for (let at = 0; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code > 0x7f || copyEscapes[code] !== 0) return false;
      bytes[length + at] = code;
    }
    this.length += text.length;
    return true;
  }
}
