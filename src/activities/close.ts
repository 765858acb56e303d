import { closeAttempt } from "../client/ending.js";
import type { Counts } from "../domain/counts.js";
import { isSuccess, type State } from "../domain/delivery.js";
import type { Problem } from "../domain/errors.js";
import type { Ingestion } from "../domain/temporal-names.js";
import { inState } from "../domain/text.js";
import { addWarnings, endAttempt } from "../postgres/deliveries.js";
import { loadReceipt } from "../postgres/receipts.js";
import type { Step } from "./boundary.js";

/** The receipt, in as much as belongs in a workflow's history. */
export interface Ending {
  state: State;
  counts: Counts;
  error: Problem | null;
}

/** Records a failure, unless the attempt has already ended. Gives undefined if that end was a success. */
export async function fail(step: Step, ingestion: Ingestion, problem: Problem): Promise<Ending | undefined> {
  await endAttempt(step.db, ingestion, problem);
  const { state, attempt, counts } = await loadReceipt(step.db, ingestion.id);
  if (attempt !== ingestion.attempt)
    return { state: problem.code === "cancelled" ? "cancelled" : "failed", counts, error: problem };
  return isSuccess(state) ? undefined : close(step, ingestion);
}

export async function close(step: Step, ingestion: Ingestion): Promise<Ending> {
  await closeAttempt(step, ingestion);
  const { id, state, counts, error } = await loadReceipt(step.db, ingestion.id);
  const fields = { delivery: id, state, code: error?.code, ...counts };
  step.log[state === "failed" ? "error" : "info"](
    fields,
    [`${inState(id, state)}.`, error?.message].filter(Boolean).join(" "),
  );
  return { state, counts, error };
}

export async function warn(step: Step, ingestion: Ingestion, warning: string): Promise<void> {
  step.log.warn({ delivery: ingestion.id }, warning);
  await addWarnings(step.db, ingestion, [warning]);
}
