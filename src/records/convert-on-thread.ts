import { Piscina } from "piscina";
import { problemOf, type Problem } from "../domain/errors.js";
import { convertHere, type Job } from "./conversion.js";
import { spareBuffers } from "./format.js";
import type { Block } from "./reader.js";

/** Runs on the pool's threads. A LadingError would arrive as a plain one, so it travels as a value. */
export default async function convertOnThread(job: Job): Promise<Block | Problem> {
  try {
    const block = await convertHere(job);
    spareBuffers.adopt(job.raw.bytes);
    const handedOver = { [Piscina.transferableSymbol]: [block.copy.buffer], [Piscina.valueSymbol]: block };
    return Piscina.move(handedOver as never) as unknown as Block;
  } catch (error) {
    return problemOf(error);
  }
}
