import { sleep } from "@temporalio/workflow";
import type { Expectation } from "../domain/expectation.js";
import { step } from "./profiles.js";
import { failWithAlert, scheduledTime } from "./scheduled.js";

/** Starts when a delivery is due, and fails if none has arrived in time. */
export async function expectDelivery(expectation: Expectation): Promise<void> {
  const due = scheduledTime();
  const remaining = due.getTime() + expectation.within - Date.now();
  if (remaining > 0) await sleep(remaining, { summary: "give the sender time" });

  const dueAt = due.toISOString();
  const error = await step("look for the delivery").findOverdue(expectation, dueAt);
  if (error) await failWithAlert({ event: "overdue", processType: expectation.feed, dueAt, error });
}
