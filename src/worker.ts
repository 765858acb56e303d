import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { Worker } from "@temporalio/worker";
import { createActivities } from "./activities/index.js";
import { ensureSearchAttributes } from "./client/search-attributes.js";
import type { Services } from "./client/services.js";
import { chunkQueueOf } from "./domain/temporal-names.js";
import { connectForWorker } from "./temporal-runtime.js";
import { keepHouse } from "./triggers/housekeeping.js";

/** Each step uses one connection at a time, so with these limits none ever waits for the pool. */
const slots = { steps: 12, chunks: Math.min(availableParallelism() + 1, 8) };
export const workerConnections = slots.steps + slots.chunks + 3;

/**
 * Runs workflows and activities until the signal aborts. Then it takes no new work, and gives running steps a while to
 * finish before it hands them back to other workers.
 */
export async function runWorker(services: Services, signal: AbortSignal, onReady?: () => void): Promise<void> {
  const { taskQueue } = await services.settings();
  await services.temporal.require();
  await ensureSearchAttributes(services.temporal);
  const { connectionOptions, namespace } = await services.temporal.config();
  const connection = await connectForWorker(connectionOptions, services.log);
  const shared = {
    connection,
    namespace,
    activities: createActivities(services),
    shutdownGraceTime: "20s",
    maxHeartbeatThrottleInterval: "3s",
  } as const;
  try {
    const workers = [
      await Worker.create({
        ...shared,
        taskQueue,
        workflowBundle: { codePath: fileURLToPath(new URL("workflow-bundle.js", import.meta.url)) },
        maxConcurrentActivityTaskExecutions: slots.steps,
        maxCachedWorkflows: 500,
        stickyQueueScheduleToStartTimeout: "5s",
      }),
      await Worker.create({
        ...shared,
        taskQueue: chunkQueueOf(taskQueue),
        maxConcurrentActivityTaskExecutions: slots.chunks,
      }),
    ];
    const oneStopped = new AbortController();
    const housekeeping = keepHouse(services, AbortSignal.any([signal, oneStopped.signal]));
    const running = workers.map((worker) => worker.runUntil(housekeeping).finally(() => oneStopped.abort()));
    services.log.info({ taskQueue }, `The worker is polling task queue ${taskQueue}.`);
    onReady?.();
    await Promise.allSettled(running);
    await Promise.all(running);
  } finally {
    await connection.close();
  }
}
