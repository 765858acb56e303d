import iconv from "iconv-lite";
import { LadingError } from "../../domain/errors.js";
import type { Feed } from "../../domain/feed.js";
import { countOf, formatCount } from "../../domain/units.js";
import { spareBuffers, type Entry } from "../format.js";
import { peek } from "../peek.js";
import type { Reading } from "../reader.js";
import { Cutter, type CsvBlock, type Resumption } from "./cutter.js";
import { checkHeader, findHeader, headBytes } from "./header.js";

/** Cuts a file from its first byte to its last, leaving out titles, the header and the trailer. */
export function cutWhole(
  { name, bytes }: Entry,
  reading: Reading,
  firstRecord: number,
  blockSize: number,
): AsyncIterable<CsvBlock> {
  return peek(bytes, headBytes, (head, from) => {
    const header = findHeader(head, name, reading);
    // Fields that do not match fail the file now, even one with no records.
    if (reading.columns.length > 0) checkHeader(header, name, reading);
    return cutFrom(
      { ...header, name, firstRecord },
      from(header.start),
      reading.feed,
      blockSize,
      reading.feed.csv.trailer,
    );
  });
}

/** Cuts `bytes`, which begin at `from`, into adjacent blocks of whole records. */
export async function* cutFrom(
  from: Resumption,
  bytes: AsyncIterable<Buffer>,
  feed: Feed,
  blockSize: number,
  trailer?: string,
): AsyncIterable<CsvBlock> {
  const cutter = new Cutter(from, feed, blockSize, trailer !== undefined);
  for await (const part of bytes) {
    yield* cutter.add(part);
    spareBuffers.giveBack(part);
  }
  yield* cutter.scan(true);
  if (trailer !== undefined) {
    const last = cutter.takeLastRecord();
    const records = cutter.block.firstRecord - from.firstRecord + cutter.block.records;
    checkTrailer(from.name, trailer, last && iconv.decode(last, feed.encoding), records);
  }
  if (cutter.block.records > 0) yield cutter.finishBlock();
}

function checkTrailer(name: string, trailer: string, text: string | undefined, records: number): void {
  const match = text === undefined ? null : new RegExp(`^(?:${trailer})`).exec(text);
  if (!match) {
    const finding = `${name} does not end in a line that matches csv.trailer.`;
    throw new LadingError("file-unreadable", finding, "The file may be cut off. Ask the sender to send it again.");
  }
  const count = match.groups?.count;
  if (count === undefined || Number(count) === records) return;
  const finding = `${name} has ${countOf(records, "record")}, but its trailer says ${formatCount(Number(count))}.`;
  throw new LadingError("count-mismatch", finding, "Ask the sender to send it again.");
}
