import { LadingError, type Problem } from "../domain/errors.js";
import type { Format as FormatName } from "../domain/feed.js";
import { pipelined } from "../storage/pipelined.js";
import { spareBuffers, type RawBlock } from "./format.js";
import { loadFormat } from "./formats.js";
import type { Block, Reading } from "./reader.js";
import { onThread, tasksAtOnce, threadFromBytes } from "./threads.js";

export interface Job {
  format: FormatName;
  raw: RawBlock;
  reading: Reading;
}

const converter = new URL("convert-on-thread.js", import.meta.url);

export async function convertHere({ format, raw, reading }: Job): Promise<Block> {
  return (await loadFormat(format)).convert(raw, reading);
}

async function convert(job: Job): Promise<Block> {
  if (job.raw.bytes.length < threadFromBytes) return convertHere(job);
  const result = await onThread<Block | Problem>(converter, job, [job.raw.bytes.buffer as ArrayBuffer]);
  if ("code" in result) throw new LadingError(result.code, result.message);
  return result;
}

/** In order, with a few blocks ahead on the threads. A block's `copy` is the caller's only until it asks for the next. */
export async function* convertAll(jobs: AsyncIterable<Job>): AsyncIterable<Block> {
  for await (const block of pipelined(jobs, tasksAtOnce, convert)) {
    yield block;
    // It goes back to a thread as a raw block, and comes here again as COPY text, so nothing new is allocated.
    if (block.copy.length >= threadFromBytes) spareBuffers.adopt(block.copy);
  }
}
