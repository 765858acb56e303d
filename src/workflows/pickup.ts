import { isCancellation, sleep, workflowInfo } from "@temporalio/workflow";
import type { PickupInBrief, PickupRequest } from "../domain/pickup-run.js";
import { problemIn } from "./failures.js";
import { step } from "./profiles.js";
import { failWithAlert, scheduledTime } from "./scheduled.js";

/** One run of a pickup. It ends once its delivery has started. The listings stay in Postgres. */
export async function pickup(request: PickupRequest): Promise<PickupInBrief> {
  const run = { ...request, runId: workflowInfo().firstExecutionRunId, scheduledAt: scheduledTime().toISOString() };
  try {
    const stableFor = await step("list the files").listFiles(run);
    if (stableFor > 0) await sleep(stableFor, { summary: "see whether they change" });
    return await step("take the stable files").takeFiles(run);
  } catch (error) {
    if (isCancellation(error)) throw error;
    return failWithAlert({ event: "failed", pickup: run.pickup, error: problemIn(error) });
  }
}
