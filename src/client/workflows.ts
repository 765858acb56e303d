import { longest, workflowIdOf, type Attempt, type Delivery } from "../domain/delivery.js";
import { signalNames, type Ingestion } from "../domain/temporal-names.js";
import { markdownText, nameInSummary } from "../domain/text.js";
import { queuedBehind } from "../postgres/order.js";
import type { ingest } from "../workflows/index.js";
import type { Services } from "./services.js";
import type { Temporal } from "./temporal.js";

/** For a delivery that was refused before it had a feed. */
const retryWithoutFeed = 3_600_000;

/** Does nothing if the attempt's workflow is running. */
export async function startWorkflow({ temporal }: Services, delivery: Delivery): Promise<void> {
  const { id, attempt, processType, feeds, manifest, origin, checkOnly } = delivery;
  const input: Ingestion = {
    id,
    attempt,
    processType,
    retryFor: feeds.length > 0 ? longest(feeds, "retryFor") : retryWithoutFeed,
  };
  const subject = manifest?.path ?? delivery.pickup ?? processType;
  await temporal.call((client) =>
    client.workflow.start<typeof ingest>("ingest", {
      workflowId: workflowIdOf(delivery),
      taskQueue: delivery.taskQueue,
      args: [input],
      workflowIdConflictPolicy: "USE_EXISTING",
      staticSummary: `${checkOnly ? "Check" : "Ingest"} ${nameInSummary(subject)}`,
      staticDetails: `From ${markdownText(Object.values(origin).join())}. For the receipt, run \`lading status ${id}\`.`,
    }),
  );
}

/** A lost signal only delays, since the workflow also looks for itself. */
export async function signalWorkflow(
  { temporal }: Services,
  attempt: Attempt,
  signal: keyof typeof signalNames,
  ...about: string[]
): Promise<void> {
  await temporal.callIfFound((client) =>
    client.workflow.getHandle(workflowIdOf(attempt)).signal(signalNames[signal], about),
  );
}

/** Call it when a delivery stops holding back others. */
export async function wakeSuccessors(services: Services, attempt: Attempt): Promise<void> {
  const successors = await queuedBehind(services.db, attempt);
  await Promise.allSettled(successors.map((next) => signalWorkflow(services, next, "wake", `${attempt.id} made way`)));
}

/** Such as `running` or `terminated`. Undefined if it was never started, or Temporal has forgotten it. */
export async function workflowStatus({ temporal }: Services, workflowId: string): Promise<string | undefined> {
  const workflow = await temporal.callIfFound((client) => client.workflow.getHandle(workflowId).describe());
  return workflow?.status.name === "CONTINUED_AS_NEW" ? "running" : workflow?.status.name.toLowerCase();
}

export async function hasWorker({ temporal }: Services, taskQueue: string): Promise<boolean> {
  return (await workersPolling(temporal, taskQueue)).length > 0;
}

export function noWorkerOn(taskQueue: string): string {
  return `No worker is polling task queue ${taskQueue}. Start one with: lading worker`;
}

/** Their identities, such as `4021@host`. */
export async function workersPolling(temporal: Temporal, taskQueue: string): Promise<string[]> {
  const { pollers } = await temporal.call((client) =>
    client.workflowService.describeTaskQueue({ namespace: client.options.namespace, taskQueue: { name: taskQueue } }),
  );
  // Temporal lists a poller for five minutes after its last poll, and a live one polls every minute.
  return pollers
    .filter(({ lastAccessTime }) => Date.now() - Number(lastAccessTime?.seconds) * 1000 < 75_000)
    .map(({ identity }) => identity ?? "");
}
