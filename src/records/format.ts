import { LadingError } from "../domain/errors.js";
import type { ByteRange } from "../domain/stored-file.js";
import { BufferPool } from "../storage/buffer-pool.js";
import type { Block, DataFile, Reading } from "./reader.js";

/** Bytes that can only be read from start to end, such as those that come out of gzip. */
export interface Entry {
  name: string;
  bytes: AsyncIterable<Buffer>;
}

/** Whole records as they were sent. A format adds what it needs to convert them, as data that can cross threads. */
export interface RawBlock {
  /** Of the file or entry, for messages. */
  name: string;
  /** Handed over to another thread, so nothing else may use its ArrayBuffer: see `joinBytes`. */
  bytes: Uint8Array;
  firstRecord: number;
  records: number;
}

/** Bytes of a file, with their CRC-32 at the time of planning. */
export interface Span extends ByteRange {
  crc: number;
}

/** What every format's chunk has. Chunks are stored as jsonb: they stay small, and hold no record value and no NUL. */
export interface PlannedChunk extends Span {
  records: number;
}

/**
 * The one reader shape. Cutting runs on the main thread and must be cheap; converting does the work.
 *
 * To count a sender's records, `plan` and `cutStream` are called with a reading that has no columns. Text reaches a
 * format in UTF-8 or a single-byte encoding, as `reading.feed.encoding` says: see `encodings.ts`.
 */
export interface Format<Raw extends RawBlock = RawBlock, Planned extends PlannedChunk = PlannedChunk> {
  /** @param bytes The whole file, which is hashed as it passes. Read it to its end. */
  plan(file: DataFile, reading: Reading, bytes: AsyncIterable<Buffer>): Promise<Planned[]>;
  /** Reads through `readSpan`, which notices a rewritten file. */
  cutChunk(file: DataFile, reading: Reading, chunk: Planned): AsyncIterable<Raw>;
  cutStream(entry: Entry, reading: Reading, firstRecord: number): AsyncIterable<Raw>;
  /** Pure, so that any thread can run it. */
  convert(raw: Raw, reading: Reading): Block | Promise<Block>;
}

export const maxRecordBytes = 16 * 1024 * 1024;

/** @param which Completes "The record ...", as in "on line 7". */
export function recordTooLarge(name: string, which: string): LadingError {
  return new LadingError(
    "limit-exceeded",
    `The record ${which} of ${name} is larger than 16 MB.`,
    "Ask the sender to check it, and in a text file to look for a quote that is never closed.",
  );
}

/** Shared by all reading on this thread. Whoever is the last to use a buffer from here gives it back. */
export const spareBuffers = new BufferPool();

/** Like `Buffer.concat`, but never in Node's shared pool, so the result can be handed to another thread. */
export function joinBytes(parts: Uint8Array[]): Buffer {
  const joined = spareBuffers.take(parts.reduce((size, part) => size + part.length, 0));
  let at = 0;
  for (const part of parts) {
    joined.set(part, at);
    at += part.length;
  }
  return joined;
}

/** A Buffer arrives on another thread as a bare Uint8Array. */
export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}
