import { type ChunkOf, conversionSize, planByCutting, readSpan } from "../chunks.js";
import { type Format, type RawBlock, spareBuffers } from "../format.js";
import { convert } from "./convert.js";
import { cutFrom, cutWhole, type JsonBlock, type Resumption } from "./cut.js";

type JsonChunk = ChunkOf<RawBlock & Resumption>;

/** JSON Lines, and a top-level array. */
export const json: Format<JsonBlock, JsonChunk> = {
  plan: (file, reading, bytes) =>
    planByCutting(file, reading, async function* (blockSize) {
      const blocks = cutWhole({ name: file.name, bytes }, reading.feed.encoding, 1, blockSize);
      for await (const { places, ...block } of blocks) yield block;
    }),
  cutChunk: (file, reading, chunk) => cutFrom(chunk, readSpan(file, chunk, spareBuffers), conversionSize(reading)),
  cutStream: (entry, reading, firstRecord) =>
    cutWhole(entry, reading.feed.encoding, firstRecord, conversionSize(reading)),
  convert,
};
