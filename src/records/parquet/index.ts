import { buffer } from "node:stream/consumers";
import { crc32 } from "node:zlib";
import { chunkSizeFor, readSpan } from "../chunks.js";
import { spool } from "../containers/spool.js";
import type { Format, PlannedChunk, Span } from "../format.js";
import { convert } from "./convert.js";
import { cutRowGroups, type ParquetBlock } from "./cut.js";
import { parseFooter, readFooter, type RowGroup } from "./footer.js";

/** A run of whole row groups. */
interface ParquetChunk extends PlannedChunk {
  firstRecord: number;
  footer: Span;
}

export const parquet: Format<ParquetBlock, ParquetChunk> = {
  async plan(file, { feed }, bytes) {
    const { rowGroups, span } = await readFooter(file);
    const chunks = chunksOf(rowGroups, span, chunkSizeFor(file, feed));
    let offset = 0;
    for await (const part of bytes) {
      for (const chunk of chunks) {
        const shared = part.subarray(Math.max(chunk.start - offset, 0), Math.max(chunk.end - offset, 0));
        if (shared.length > 0) chunk.crc = crc32(shared, chunk.crc);
      }
      offset += part.length;
    }
    return chunks;
  },

  async *cutChunk(file, { feed }, chunk) {
    const { schema, rowGroups } = parseFooter(file, await buffer(readSpan(file, chunk.footer)));
    const ofChunk = rowGroups.filter(({ start }) => start >= chunk.start && start < chunk.end);
    const first = { name: file.name, firstRecord: chunk.firstRecord };
    yield* cutRowGroups(first, { schema, rowGroups: ofChunk }, readSpan(file, chunk), feed.blockSize);
  },

  /** The footer comes last and is needed first, so a stream is spooled. */
  async *cutStream({ name, bytes }, { feed }, firstRecord) {
    const file = await spool(name, bytes);
    try {
      const footer = await readFooter(file);
      const rows = file.read({ start: footer.rowGroups[0]?.start ?? 0, end: file.size });
      yield* cutRowGroups({ name, firstRecord }, footer, rows, feed.blockSize);
    } finally {
      await file.close();
    }
  },

  convert,
};

/** A new chunk begins with the first row group in each further share of the file. Their CRCs are yet to be filled in. */
function chunksOf(rowGroups: RowGroup[], footer: Span, share: number): ParquetChunk[] {
  const chunks: ParquetChunk[] = [];
  let firstRecord = 1;
  for (const { start, end, rows } of rowGroups) {
    const last = chunks.at(-1);
    if (last && start < chunks.length * share) Object.assign(last, { end, records: last.records + rows });
    else chunks.push({ start, end, crc: 0, records: rows, firstRecord, footer });
    firstRecord += rows;
  }
  return chunks;
}
