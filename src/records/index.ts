import { createHash } from "node:crypto";
import { crc32 } from "node:zlib";
import { sum } from "../domain/counts.js";
import { LadingError } from "../domain/errors.js";
import type { Feed } from "../domain/feed.js";
import type { Decryption } from "../domain/settings.js";
import { formatCount } from "../domain/units.js";
import { readSpan } from "./chunks.js";
import { isWrapped, refuseUnsigned, unwrap } from "./containers/index.js";
import { convertAll, type Job } from "./conversion.js";
import { decodeEntry, isDecodedFirst } from "./encodings.js";
import { spareBuffers, type PlannedChunk, type Span } from "./format.js";
import { formatNameOf, loadFormat } from "./formats.js";
import type { Block, Chunk, DataFile, FilePlan, Reading } from "./reader.js";

/** Such a file can only be read from its start, so it is one chunk. */
function isSequential({ name }: DataFile, { feed }: Reading): boolean {
  return isWrapped(name) || (isDecodedFirst(feed.encoding) && formatNameOf(name, feed) !== "parquet");
}

/** One pass over a file, which hashes it and cuts it into chunks. */
export async function planFile(file: DataFile, reading: Reading): Promise<FilePlan> {
  if (!isWrapped(file.name)) refuseUnsigned(file, reading);
  const hash = createHash("sha256");
  const hashed = async function* (): AsyncIterable<Buffer> {
    for await (const bytes of file.read(undefined, spareBuffers)) {
      hash.update(bytes);
      yield bytes;
    }
  };
  const chunks = isSequential(file, reading)
    ? [await spanOf(hashed(), file.size)]
    : await (await loadFormat(formatNameOf(file.name, reading.feed))).plan(file, reading, hashed());
  return { sha256: hash.digest("hex"), chunks };
}

async function spanOf(bytes: AsyncIterable<Buffer>, size: number): Promise<Span> {
  let crc = 0;
  for await (const part of bytes) {
    crc = crc32(part, crc);
    spareBuffers.giveBack(part);
  }
  return { start: 0, end: size, crc };
}

/** The raw blocks of one of `planFile`'s chunks, each with what it takes to convert it. */
export async function* cutChunk(file: DataFile, whole: Reading, chunk: Chunk): AsyncIterable<Job> {
  const { decrypt, ...reading } = whole;
  if (isSequential(file, reading)) return yield* cutEntries(file, reading, chunk as Span, decrypt);
  const format = formatNameOf(file.name, reading.feed);
  for await (const raw of (await loadFormat(format)).cutChunk(file, reading, chunk as PlannedChunk))
    yield { format, raw, reading };
}

async function* cutEntries(file: DataFile, sent: Reading, span: Span, decrypt?: Decryption): AsyncIterable<Job, void> {
  const { feed, declared } = sent;
  const checked: DataFile = { ...file, read: (range) => (range ? file.read(range) : readSpan(file, span)) };
  let records = 0;
  for await (const entry of unwrap(checked, { declared, decrypt })) {
    const format = formatNameOf(entry.name, feed);
    const decodes = format !== "parquet" && isDecodedFirst(feed.encoding);
    const reading: Reading = decodes ? { ...sent, feed: { ...feed, encoding: "UTF-8" } } : sent;
    const bytes = decodes ? decodeEntry(entry, feed.encoding) : entry;
    for await (const raw of (await loadFormat(format)).cutStream(bytes, reading, records + 1)) {
      records += raw.records;
      if (declared !== null && records > 2 * declared + 100_000) throw runsPastItsCount(file, records, declared);
      yield { format, raw, reading };
    }
  }
}

function runsPastItsCount({ name }: DataFile, records: number, declared: number): LadingError {
  const finding = `${name} has at least ${formatCount(records)} records, but the manifest says ${formatCount(declared)}.`;
  return new LadingError("count-mismatch", finding, "Ask the sender to check it.");
}

export function readChunk(file: DataFile, reading: Reading, chunk: Chunk): AsyncIterable<Block> {
  return convertAll(cutChunk(file, reading, chunk));
}

/** For someone who has no table: the header is found by the feed's `key`, or else by the file's shape. */
export function readingWithoutTable(feed: Feed, decrypt?: Decryption): Reading {
  return { feed, columns: [], key: feed.key ?? [], fileIndex: 0, declared: null, decrypt };
}

/** Counts a file's records as loading it would. */
export async function countRecords(
  file: DataFile,
  feed: Feed,
  decrypt?: Decryption,
): Promise<{ records: number; sha256: string }> {
  const reading = readingWithoutTable(feed, decrypt);
  const { sha256, chunks } = await planFile(file, reading);
  if (!isSequential(file, reading)) return { sha256, records: sum(chunks as PlannedChunk[], (chunk) => chunk.records) };
  let records = 0;
  for await (const { raw } of cutChunk(file, reading, chunks[0]!)) records += raw.records;
  return { sha256, records };
}
