import { defineSearchAttributeKey } from "@temporalio/common";
import { workflowInfo } from "@temporalio/workflow";
import type { Alert } from "../activities/alert.js";
import { failureOf, problemIn } from "./failures.js";
import { longestNotifyRetry, step } from "./profiles.js";

const scheduledStart = defineSearchAttributeKey("TemporalScheduledStartTime", "DATETIME");

/** When a Schedule meant this workflow to start, however late it did. Without one, when it started. */
export function scheduledTime(): Date {
  const { typedSearchAttributes, startTime } = workflowInfo();
  return typedSearchAttributes.get(scheduledStart) ?? startTime;
}

/** Logs and posts the problem, and makes the workflow show as Failed. */
export async function failWithAlert(alert: Alert): Promise<never> {
  const { code, message } = alert.error;
  try {
    await step(`notify: ${alert.event}`).alert({ retryFor: longestNotifyRetry }, alert);
  } catch (error) {
    throw failureOf({ code, message: `${message} The notification was not delivered. ${problemIn(error).message}` });
  }
  throw failureOf(alert.error);
}
