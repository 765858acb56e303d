import { availableParallelism } from "node:os";
import type { Piscina } from "piscina";
import { LadingError, type Problem } from "../domain/errors.js";
import type { Format as FormatName } from "../domain/feed.js";
import { spareBuffers, type RawBlock } from "./format.js";
import { loadFormat } from "./formats.js";
import type { Block, Reading } from "./reader.js";

export interface Job {
  format: FormatName;
  raw: RawBlock;
  reading: Reading;
}

/** A smaller block is converted in less time than a trip to a thread takes, and cannot delay a heartbeat. */
const threadFromBytes = 128 * 1024;
const threads = Math.min(availableParallelism(), 8);
let pool: Promise<Piscina<Job, Block | Problem>> | undefined;

export async function convertHere({ format, raw, reading }: Job): Promise<Block> {
  return (await loadFormat(format)).convert(raw, reading);
}

async function convert(job: Job): Promise<Block> {
  if (job.raw.bytes.length < threadFromBytes) return convertHere(job);
  pool ??= import("piscina").then(
    ({ Piscina }) =>
      new Piscina({ filename: new URL("thread.js", import.meta.url).href, minThreads: threads, maxThreads: threads }),
  );
  const result = await (await pool).run(job, { transferList: [job.raw.bytes.buffer as ArrayBuffer] });
  if ("code" in result) throw new LadingError(result.code, result.message);
  return result;
}

/** In order, with a few blocks ahead on the threads. A block's `copy` is the caller's only until it asks for the next. */
export async function* convertAll(jobs: AsyncIterable<Job>): AsyncIterable<Block> {
  const ahead: Promise<Block>[] = [];
  const handOver = async function* (): AsyncIterable<Block> {
    const block = await ahead.shift()!;
    yield block;
    // It goes back to a thread as a raw block, and comes here again as COPY text, so nothing new is allocated.
    if (block.copy.length >= threadFromBytes) spareBuffers.adopt(block.copy);
  };
  for await (const job of jobs) {
    const converting = convert(job);
    // Its failure is raised in its turn, or never if an earlier one ends the reading.
    converting.catch(() => {});
    if (ahead.push(converting) > Math.min(threads, 3)) yield* handOver();
  }
  while (ahead.length > 0) yield* handOver();
}
