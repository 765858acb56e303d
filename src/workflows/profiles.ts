import { proxyActivities, workflowInfo, type ActivityOptions } from "@temporalio/workflow";
import type { Activities } from "../activities/index.js";
import { chunkQueueOf } from "../domain/temporal-names.js";

/**
 * Every step may be long, so none is bounded by its length. A lost worker shows by its missing heartbeat, and the
 * activity's boundary decides when an outage has lasted too long.
 */
const everyStep: ActivityOptions = {
  startToCloseTimeout: "7 days",
  heartbeatTimeout: "15s",
  retry: { initialInterval: "1s", maximumInterval: "20s" },
  // Postgres refuses the writes of a step that outlives its attempt, so there is no need to wait for one.
  cancellationType: "TRY_CANCEL",
};

/** The activities, under the label that the Web UI's timeline shows. */
export function step(summary: string): Activities {
  return proxyActivities<Activities>({ ...everyStep, summary });
}

/** For work on large files, which any worker with room takes. */
export function heavyStep(summary: string): Activities {
  return proxyActivities<Activities>({ ...everyStep, summary, taskQueue: chunkQueueOf(workflowInfo().taskQueue) });
}

/** For recording how a delivery ended, which no outage may prevent. */
export const withoutEnd = { retryFor: Number.MAX_SAFE_INTEGER };

/** A notification that is later than this is of little use, and would keep its workflow running. */
export const longestNotifyRetry = 15 * 60_000;

/** How soon a workflow looks for itself, in case a signal was lost: soon at first, then rarely, to keep its history short. */
export function nextLookIn(waitedFor: number): number {
  return Math.min(Math.max(waitedFor, 5_000), 60_000);
}
