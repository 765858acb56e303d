import { crc32 } from "node:zlib";
import { LadingError } from "../domain/errors.js";
import type { Feed } from "../domain/feed.js";
import type { BufferPool } from "../storage/buffer-pool.js";
import { spareBuffers, type RawBlock, type Span } from "./format.js";
import type { DataFile, Reading } from "./reader.js";

const maxChunksPerFile = 32;

/** Each chunk costs some 25 ms in Temporal and the ledger, so a larger file gets both more chunks and longer ones. */
export function chunkSizeFor({ size }: DataFile, { blockSize }: Feed): number {
  return size / Math.min(maxChunksPerFile, Math.ceil(Math.sqrt(size / blockSize)));
}

/** Small enough to stay in the CPU's cache, and to let chunks end close to even shares of the file. */
const planningBlockSize = 256 * 1024;

/** Text is converted in pieces of at most 1 MB, so that memory stays low and COPY never waits long for the next. */
export function conversionSize({ feed }: Reading): number {
  return Math.min(feed.blockSize, 1024 * 1024);
}

/** A chunk remembers all that its first block knew, so cutting can resume there. */
export type ChunkOf<Raw extends RawBlock> = Omit<Raw, "bytes"> & Span;

/**
 * Plans a format whose blocks are adjacent runs of the file's own bytes.
 *
 * @param cut Cuts the whole file into blocks of about the given size. `start` is a block's offset in the file.
 */
export async function planByCutting<Raw extends RawBlock & { start: number }>(
  file: DataFile,
  { feed }: Reading,
  cut: (blockSize: number) => AsyncIterable<Raw>,
): Promise<ChunkOf<Raw>[]> {
  const share = chunkSizeFor(file, feed);
  const chunks: ChunkOf<Raw>[] = [];
  for await (const raw of cut(Math.min(feed.blockSize, planningBlockSize))) {
    const { bytes, ...place } = raw;
    const end = raw.start + bytes.length;
    const last = chunks.at(-1);
    if (last && raw.start < chunks.length * share) {
      Object.assign(last, { end, crc: crc32(bytes, last.crc), records: last.records + raw.records });
    } else {
      chunks.push({ ...place, end, crc: crc32(bytes) });
    }
    spareBuffers.giveBack(bytes);
  }
  return chunks.filter((chunk) => chunk.records > 0);
}

/** Fails at the end if the bytes are not those that were planned, since a rewrite can keep size and time. */
export async function* readSpan(file: DataFile, span: Span, pool?: BufferPool): AsyncIterable<Buffer> {
  let crc = 0;
  if (span.end > span.start) {
    for await (const bytes of file.read({ start: span.start, end: span.end }, pool)) {
      crc = crc32(bytes, crc);
      yield bytes;
    }
  }
  if (crc !== span.crc) {
    throw new LadingError(
      "file-changed",
      `${file.name} changed while it was being read.`,
      "Replay the delivery once the sender has finished writing.",
    );
  }
}
