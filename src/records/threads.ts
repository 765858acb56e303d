import { availableParallelism } from "node:os";
import type { Piscina } from "piscina";

/** Fewer bytes are worked through in less time than a trip to a thread takes, and cannot delay a heartbeat. */
export const threadFromBytes = 128 * 1024;

const threads = Math.min(availableParallelism(), 8);

/** How many tasks of one stream keep the threads busy while the last result is being used. */
export const tasksAtOnce = Math.min(threads, 3) + 1;

/** Far more than any task needs. Under a limit above 2 GB, V8 lets a heap grow to four times what is in use. */
const resourceLimits = { maxOldGenerationSizeMb: 1_536 };

let pool: Promise<Piscina> | undefined;

/** Calls a module's default export on one of the process's threads. */
export async function onThread<Result>(module: URL, task: object, transferList: ArrayBuffer[] = []): Promise<Result> {
  pool ??= import("piscina").then(
    ({ Piscina }) => new Piscina({ minThreads: threads, maxThreads: threads, resourceLimits }),
  );
  return (await pool).run(task, { filename: module.href, transferList }) as Promise<Result>;
}
