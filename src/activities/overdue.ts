import { periodStart } from "../client/cron.js";
import type { Problem } from "../domain/errors.js";
import type { Expectation } from "../domain/expectation.js";
import { formatDuration } from "../domain/units.js";
import { hasArrived } from "../postgres/expected.js";
import type { Step } from "./boundary.js";

/** Gives null if the delivery that was due at this ISO time has arrived. */
export async function findOverdue(step: Step, expectation: Expectation, dueAt: string): Promise<Problem | null> {
  const { feed, within } = expectation;
  const since = periodStart(expectation, new Date(dueAt));
  if (await hasArrived(step.db, (await step.settings()).taskQueue, feed, since)) return null;
  const finding = `${feed} is overdue: a delivery was due within ${formatDuration(within)} of ${dueAt}`;
  const nextStep = "Ask the sender, and check that the listener runs.";
  return { code: "overdue", message: `${finding}, and none has arrived since ${since.toISOString()}. ${nextStep}` };
}
