import type { ByteRange, StoredFile } from "../domain/stored-file.js";

/** The part of a range that the file has. Without a range, the whole file. */
export function rangeWithin(file: StoredFile, range: ByteRange = { start: 0, end: file.size }): ByteRange {
  const end = Math.min(range.end, file.size);
  return { start: Math.min(range.start, end), end };
}

export function* rangesOf({ start, end }: ByteRange, size: number): Iterable<ByteRange> {
  for (let position = start; position < end; position += size) {
    yield { start: position, end: Math.min(position + size, end) };
  }
}
