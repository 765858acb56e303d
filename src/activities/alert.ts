import { Context } from "@temporalio/activity";
import type { Problem } from "../domain/errors.js";
import type { Patience } from "../domain/temporal-names.js";
import type { Step } from "./boundary.js";
import { post } from "./notify.js";

/** A failure that has no delivery, and so no receipt to show it. */
export type Alert = { error: Problem } & (
  { event: "failed"; pickup: string } | { event: "overdue"; processType: string; dueAt: string }
);

export async function alert(step: Step, _: Patience, { error, ...subject }: Alert): Promise<void> {
  const { attempt, workflowExecution } = Context.current().info;
  const { workflowId } = workflowExecution!;
  const text = subject.event === "failed" ? `Pickup ${subject.pickup} has failed. ${error.message}` : error.message;
  if (attempt === 1) step.log.error({ ...subject, code: error.code }, text);
  await post(step, { ...subject, text, error, workflowId, link: await step.temporal.linkTo(workflowId) });
}
