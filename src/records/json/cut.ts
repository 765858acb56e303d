import type { Encoding } from "../../domain/feed.js";
import { byteOrderMarkLength } from "../encodings.js";
import { type Entry, joinBytes, type RawBlock, spareBuffers } from "../format.js";
import { peek } from "../peek.js";
import { Boundaries, type Expecting, type Found } from "./boundaries.js";

/** A place between records, at which cutting can resume. */
export interface Resumption {
  name: string;
  start: number;
  line: number;
  firstRecord: number;
  expecting: Expecting;
}

export interface JsonBlock extends RawBlock, Resumption {
  /** For each record: its start and end in `bytes`, and its line. It saves a second search for them. */
  places: Float64Array;
}

export const numbersPerPlace = 3;
const longestMark = 3;

/** Cuts a file from its first byte to its last. */
export function cutWhole(
  { name, bytes }: Entry,
  encoding: Encoding,
  firstRecord: number,
  blockSize: number,
): AsyncIterable<JsonBlock> {
  return peek(bytes, longestMark, async function* (head, from) {
    const start = byteOrderMarkLength(head, encoding, name);
    const boundaries = yield* cutFrom(
      { name, start, line: 1, firstRecord, expecting: "either" },
      from(start),
      blockSize,
    );
    boundaries.refuseOpenArray();
  });
}

/** Cuts `bytes`, which begin at `from`, into adjacent blocks. */
export async function* cutFrom(
  from: Resumption,
  bytes: AsyncIterable<Buffer>,
  blockSize: number,
): AsyncGenerator<JsonBlock, Boundaries> {
  const { name } = from;
  const boundaries = new Boundaries(name, from.expecting, from.line);
  let held: Buffer[] = [];
  let found: Found[] = [];
  let offset = from.start;

  for await (const part of bytes) {
    let taken = 0;
    for (let at = 0; at < part.length;) {
      at = boundaries.advance(part, at, offset, found);
      if (!boundaries.isBetweenRecords || offset + at - from.start < blockSize) continue;
      const block = blockOf(from, [...held, part.subarray(taken, at)], found);
      for (const used of held) spareBuffers.giveBack(used);
      yield block;
      const { line, expecting } = boundaries;
      from = { name, start: offset + at, line, firstRecord: from.firstRecord + found.length, expecting };
      [held, found, taken] = [[], [], at];
    }
    held.push(part.subarray(taken));
    offset += part.length;
  }
  boundaries.end(found);
  if (found.length > 0) yield blockOf(from, held, found);
  return boundaries;
}

function blockOf(
  { name, start, line, firstRecord, expecting }: Resumption,
  parts: Buffer[],
  found: Found[],
): JsonBlock {
  const places = new Float64Array(found.length * numbersPerPlace);
  let at = 0;
  for (const record of found) {
    places[at++] = record.start - start;
    places[at++] = record.end - start;
    places[at++] = record.line;
  }
  return { name, start, line, firstRecord, expecting, bytes: joinBytes(parts), records: found.length, places };
}
