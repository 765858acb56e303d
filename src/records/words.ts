// A loop over bytes spends most of its time on bounds checks and missed branches. These take four bytes at a time.

export const wordSize = 4;

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** A word of four such bytes. */
export function repeated(byte: number): number {
  return Math.imul(byte, 0x01010101);
}

/**
 * How many of a little-endian word's bytes come before the first quote, backslash, control character or delimiter.
 * Subtracting sets the high bit of a byte that was smaller, and the borrow can only spoil the bytes after it.
 *
 * @param delimiters A byte, `repeated`.
 */
export function ordinaryBytesIn(word: number, delimiters: number): number {
  const quotes = (word ^ 0x22222222) - 0x01010101;
  const backslashes = (word ^ 0x5c5c5c5c) - 0x01010101;
  const controls = word - 0x20202020;
  const others = ((word ^ delimiters) - 0x01010101) & ~(word ^ delimiters);
  const stops = (((quotes | backslashes | controls) & ~word) | others) & 0x80808080;
  return stops === 0 ? wordSize : (31 - Math.clz32(stops & -stops)) >> 3;
}
