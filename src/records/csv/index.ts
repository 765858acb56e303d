import { conversionSize, planByCutting, readSpan, type ChunkOf } from "../chunks.js";
import { spareBuffers, type Format } from "../format.js";
import { convert } from "./convert.js";
import { cutFrom, cutWhole } from "./cut.js";
import type { CsvBlock } from "./cutter.js";

/** CSV and TSV. */
export const csv: Format<CsvBlock, ChunkOf<CsvBlock>> = {
  plan: (file, reading, bytes) =>
    planByCutting(file, reading, (blockSize) => cutWhole({ name: file.name, bytes }, reading, 1, blockSize)),
  cutChunk: (file, reading, chunk) =>
    cutFrom(chunk, readSpan(file, chunk, spareBuffers), reading.feed, conversionSize(reading)),
  cutStream: (entry, reading, firstRecord) => cutWhole(entry, reading, firstRecord, conversionSize(reading)),
  convert,
};
