import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import type { ApplicationFailure, Client, WorkflowFailedError } from "@temporalio/client";
import { errorKinds, LadingError, type ErrorCode } from "../domain/errors.js";
import type { PickedUp, PickupOptions } from "../domain/requests.js";
import { nameInSummary } from "../domain/text.js";
import { loadPickupRun } from "../postgres/pickup-runs.js";
import type { pickup } from "../workflows/index.js";
import { planPickup } from "./pickup-plan.js";
import type { Services } from "./services.js";
import { hasWorker, noWorkerOn } from "./workflows.js";

const explainDelayAfter = 3_000;

/** Runs a pickup now, and waits until it has chosen its files. Its delivery goes on. */
export async function runPickup(services: Services, name: string, options: PickupOptions = {}): Promise<PickedUp> {
  const settings = await services.settings();
  const { params = {}, date } = options;
  const scheduledAt = new Date().toISOString();
  // A mistake in the call is refused here, and so alerts nobody.
  const { feed } = planPickup(settings, { pickup: name, params, date, scheduledAt }).pickup;
  const { retryFor } = settings.feeds.get(feed)!;

  const { workflowId, firstExecutionRunId } = await services.temporal.call((client) =>
    client.workflow.start<typeof pickup>("pickup", {
      workflowId: `pickup-${name}-${scheduledAt}-${randomUUID().slice(0, 6)}`,
      taskQueue: settings.taskQueue,
      args: [{ pickup: name, params, date, retryFor, listsSkipped: true }],
      staticSummary: `Pick up ${nameInSummary(name)}`,
    }),
  );
  await untilEnded(services, workflowId);
  await services.temporal.call((client) => requireSuccess(client, workflowId));
  const { brief, skipped } = await loadPickupRun(services.db, firstExecutionRunId);
  return { delivery: brief!.delivery, skipped };
}

/** Says why, where the run takes longer than its wait for stable files. */
async function untilEnded(services: Services, workflowId: string): Promise<void> {
  const startedAt = Date.now();
  let lastDelay: string | undefined;
  for (;;) {
    const { status, raw, taskQueue } = await services.temporal.call((client) =>
      client.workflow.getHandle(workflowId).describe(),
    );
    if (status.name !== "RUNNING") return;
    const waited = Date.now() - startedAt;
    const outage = raw.pendingActivities?.[0]?.lastFailure?.message;
    const lacksWorker = waited > explainDelayAfter && !(await hasWorker(services, taskQueue));
    const delay = lacksWorker ? noWorkerOn(taskQueue) : outage && `Retrying after: ${outage}`;
    if (delay && delay !== lastDelay) services.log.warn({ workflowId }, (lastDelay = delay));
    await setTimeout(Math.min(Math.max(25, waited / 20), 1_000));
  }
}

async function requireSuccess(client: Client, workflowId: string): Promise<void> {
  try {
    await client.workflow.getHandle(workflowId).result();
  } catch (error) {
    if ((error as Error).name !== "WorkflowFailedError") throw error;
    const { type, message } = (error as WorkflowFailedError).cause as ApplicationFailure;
    if (type && type in errorKinds) throw new LadingError(type as ErrorCode, message);
    throw new LadingError("cancelled", `The workflow ${workflowId} was ended early.`, "Run the pickup again.");
  }
}
