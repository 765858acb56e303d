import { LadingError } from "../../domain/errors.js";
import type { Feed } from "../../domain/feed.js";
import { maxRecordBytes, recordTooLarge, spareBuffers, type RawBlock } from "../format.js";
import { Dialect } from "./dialect.js";
import type { Header } from "./header.js";
import { Skimmer } from "./scanner.js";

/** A place between records, with all that is needed to read on from there. */
export interface Resumption extends Header {
  name: string;
  firstRecord: number;
}

export type CsvBlock = RawBlock & Resumption;

/** Gathers bytes in the buffer that becomes their block, and finds where the records in it end. */
export class Cutter {
  block: Omit<CsvBlock, "bytes">;
  private readonly skimmer: Skimmer;
  /** Bytes are added in steps, so that few have to move on to the next block's buffer. */
  private readonly step: number;
  private buffer: Buffer;
  private filled = 0;
  /** The start and the line of the first record that has not been passed, and how much of it was there last time. */
  private at = 0;
  private line: number;
  private unfinished = 0;
  private readonly lastRecord = { start: 0, end: 0 };

  /** @param keepsLastRecord Keeps the last record in the open block, since it may be the trailer. */
  constructor(
    { name, delimiter, fields, start, line, firstRecord }: Resumption,
    feed: Feed,
    private readonly blockSize: number,
    private readonly keepsLastRecord: boolean,
  ) {
    this.block = { name, delimiter, fields, start, line, firstRecord, records: 0 };
    this.line = line;
    this.skimmer = new Skimmer(new Dialect(delimiter, feed.csv.recordSeparator, feed.encoding));
    this.step = Math.min(blockSize + 256, 32 * 1024);
    this.buffer = Buffer.alloc(0);
  }

  /** Copies the bytes, and gives the blocks that they complete. */
  *add(bytes: Buffer): Iterable<CsvBlock> {
    for (let from = 0; from < bytes.length; from += this.step) {
      const piece = bytes.subarray(from, from + this.step);
      if (this.filled + piece.length > this.buffer.length) this.grow(this.filled + bytes.length - from);
      this.filled += piece.copy(this.buffer, this.filled);
      // Waiting until a long record has doubled keeps the time linear.
      if (this.filled - this.at >= 2 * this.unfinished) yield* this.scan(false);
    }
  }

  /** Passes the whole records that are there. */
  scan(isAtEnd: boolean): CsvBlock[] {
    const { skimmer, blockSize } = this;
    const blocks: CsvBlock[] = [];
    let bytes = this.buffer.subarray(0, this.filled);
    while (this.at < bytes.length) {
      skimmer.skim(bytes, this.at);
      if (skimmer.end - this.at > maxRecordBytes || this.at > blockSize + 2 * maxRecordBytes) {
        throw recordTooLarge(this.block.name, `on line ${this.line}`);
      }
      // The next byte may be the second of a line break, or of a doubled quote.
      if (!isAtEnd && skimmer.next >= bytes.length) break;
      if (skimmer.flaw === "unclosed quote") throw unclosedQuote(this.block.name, this.line);

      const isRecord = !skimmer.dialect.isBlank(bytes, this.at, skimmer.end);
      if (this.at >= blockSize && (isRecord || !this.keepsLastRecord)) {
        blocks.push(this.finishBlock());
        bytes = this.buffer.subarray(0, this.filled);
        continue;
      }
      if (isRecord) {
        this.block.records++;
        this.lastRecord.start = this.at;
        this.lastRecord.end = skimmer.end;
      }
      this.at = skimmer.next;
      this.line += skimmer.lines;
    }
    this.unfinished = this.filled - this.at;
    return blocks;
  }

  takeLastRecord(): Buffer | undefined {
    if (this.block.records === 0) return undefined;
    this.block.records--;
    this.at = this.lastRecord.start;
    return this.buffer.subarray(this.at, this.lastRecord.end);
  }

  /** Ends the block before the first record that has not been passed. */
  finishBlock(): CsvBlock {
    const { block, buffer, at, line } = this;
    this.block = {
      ...block,
      start: block.start + at,
      line,
      firstRecord: block.firstRecord + block.records,
      records: 0,
    };
    this.buffer = spareBuffers.take(this.filled + this.step);
    this.filled = buffer.copy(this.buffer, 0, at, this.filled);
    this.at = 0;
    return { ...block, bytes: buffer.subarray(0, at) };
  }

  /** @param expected How many bytes are in sight, so that a small file gets a small buffer. */
  private grow(expected: number): void {
    const { buffer, filled, step } = this;
    this.buffer = spareBuffers.take(Math.max(Math.min(expected, this.blockSize) + 2 * step, 2 * filled));
    buffer.copy(this.buffer, 0, 0, filled);
    spareBuffers.giveBack(buffer);
  }
}

function unclosedQuote(name: string, line: number): LadingError {
  const finding = `The record on line ${line} of ${name} has a quote that is never closed.`;
  return new LadingError("file-unreadable", finding, "The file may be cut off. Ask the sender to check it.");
}
