import iconv from "iconv-lite";
import { LadingError } from "../../domain/errors.js";
import type { Feed } from "../../domain/feed.js";
import { formatCount } from "../../domain/units.js";
import { joinBytes, maxRecordBytes, recordTooLarge, type Entry, type RawBlock } from "../format.js";
import { layoutOf } from "../layout.js";
import type { Reading } from "../reader.js";
import { Dialect } from "./dialect.js";
import { findHeader, headBytes, type Header } from "./header.js";
import { Skimmer } from "./scanner.js";

/** A place between records, with all that is needed to read on from there. */
export interface Resumption extends Header {
  name: string;
  firstRecord: number;
}

export type CsvBlock = RawBlock & Resumption;

/** Cuts a file from its first byte to its last, leaving out titles, the header and the trailer. */
export async function* cutWhole(
  { name, bytes }: Entry,
  reading: Reading,
  firstRecord: number,
  blockSize: number,
): AsyncIterable<CsvBlock> {
  const parts = bytes[Symbol.asyncIterator]();
  try {
    const first: Buffer[] = [];
    for (let size = 0; size < headBytes; size += first.at(-1)!.length) {
      const next = await parts.next();
      if (next.done) break;
      first.push(next.value);
    }
    const head = Buffer.concat(first);
    const header = findHeader(head, name, reading);
    // Fields that do not match fail the file now, even one with no records.
    if (reading.columns.length > 0) layoutOf(header.fields, reading, name);
    const afterHeader = async function* (): AsyncIterable<Buffer> {
      yield head.subarray(header.start);
      yield* { [Symbol.asyncIterator]: () => parts };
    };
    yield* cutFrom({ ...header, name, firstRecord }, afterHeader(), reading.feed, blockSize, reading.feed.csv.trailer);
  } finally {
    await parts.return?.();
  }
}

/** Cuts `bytes`, which begin at `from`, into adjacent blocks of whole records. */
export async function* cutFrom(
  from: Resumption,
  bytes: AsyncIterable<Buffer>,
  feed: Feed,
  blockSize: number,
  trailer?: string,
): AsyncIterable<CsvBlock> {
  const { name, delimiter, fields } = from;
  const skimmer = new Skimmer(new Dialect(delimiter, feed.csv.recordSeparator, feed.encoding));
  let block = { start: from.start, line: from.line, firstRecord: from.firstRecord, records: 0 };
  let held: Buffer[] = [];
  let { start: offset, line } = from;
  const last = { start: 0, end: 0 };
  const finish = (parts: Buffer[]): CsvBlock => ({ name, delimiter, fields, ...block, bytes: joinBytes(parts) });

  /** Passes the whole records in a window, and gives the blocks that they complete. */
  function cutWindow(window: Buffer, isLast: boolean): CsvBlock[] {
    const blocks: CsvBlock[] = [];
    let taken = 0;
    let at = 0;
    for (; at < window.length; at = skimmer.next, line += skimmer.lines) {
      skimmer.skim(window, at);
      if (skimmer.end - at > maxRecordBytes) throw recordTooLarge(name, `on line ${line}`);
      // The next byte may be the second of a line break, or of a doubled quote.
      if (!isLast && skimmer.next >= window.length) break;
      if (skimmer.flaw === "unclosed quote") throw unclosedQuote(name, line);
      const isRecord = !skimmer.dialect.isBlank(window, at, skimmer.end);
      // The last record stays in the open block, since it may be the trailer.
      if (offset + at - block.start >= blockSize && (isRecord || trailer === undefined)) {
        blocks.push(finish([...held, window.subarray(taken, at)]));
        block = { start: offset + at, line, firstRecord: block.firstRecord + block.records, records: 0 };
        [held, taken] = [[], at];
      }
      if (!isRecord) continue;
      block.records++;
      last.start = offset + at;
      last.end = offset + skimmer.end;
    }
    held.push(window.subarray(taken, at));
    offset += at;
    if (offset - block.start > blockSize + 2 * maxRecordBytes) throw recordTooLarge(name, `before line ${line}`);
    return blocks;
  }

  for await (const window of windows(bytes, () => offset - from.start)) yield* cutWindow(window.bytes, window.isLast);

  let rest: Buffer = Buffer.concat(held);
  if (trailer !== undefined) {
    const text =
      block.records > 0
        ? iconv.decode(rest.subarray(last.start - block.start, last.end - block.start), feed.encoding)
        : undefined;
    checkTrailer(name, trailer, text, block.firstRecord - from.firstRecord + --block.records);
    rest = rest.subarray(0, last.start - block.start);
  }
  if (block.records > 0) yield finish([rest]);
}

/** Each window begins with what the reader has not consumed, and at least doubles it, so a long record stays linear. */
async function* windows(
  bytes: AsyncIterable<Buffer>,
  consumed: () => number,
): AsyncIterable<{ bytes: Buffer; isLast: boolean }> {
  let parts: Buffer[] = [];
  let [received, leftOver] = [0, 0];
  for await (const part of bytes) {
    parts.push(part);
    received += part.length;
    if (received - consumed() < 2 * leftOver) continue;
    const window = parts.length === 1 ? part : Buffer.concat(parts);
    yield { bytes: window, isLast: false };
    leftOver = received - consumed();
    parts = [window.subarray(window.length - leftOver)];
  }
  yield { bytes: Buffer.concat(parts), isLast: true };
}

function unclosedQuote(name: string, line: number): LadingError {
  const finding = `The record on line ${line} of ${name} has a quote that is never closed.`;
  return new LadingError("file-unreadable", finding, "The file may be cut off. Ask the sender to check it.");
}

function checkTrailer(name: string, trailer: string, text: string | undefined, records: number): void {
  const match = text === undefined ? null : new RegExp(`^(?:${trailer})`).exec(text);
  if (!match) {
    const finding = `${name} does not end in a line that matches csv.trailer.`;
    throw new LadingError("file-unreadable", finding, "The file may be cut off. Ask the sender to send it again.");
  }
  const count = match.groups?.count;
  if (count === undefined || Number(count) === records) return;
  const finding = `${name} has ${formatCount(records)} records, but its trailer says ${formatCount(Number(count))}.`;
  throw new LadingError("count-mismatch", finding, "Ask the sender to send it again.");
}
