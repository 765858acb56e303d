import { isSuccess, workflowIdOf, type Delivery } from "../domain/delivery.js";
import { LadingError } from "../domain/errors.js";
import { inState } from "../domain/text.js";
import { formatDuration } from "../domain/units.js";
import { approveAttempt, endAttempt, extendAttempt, loadDelivery } from "../postgres/deliveries.js";
import { findTransferReceipt } from "../postgres/transfers/receipts.js";
import { closeAttempt, sweep } from "./ending.js";
import type { Services } from "./services.js";
import { cancelTransfer } from "./transfers/decisions.js";
import { signalWorkflow } from "./workflows.js";

function notPossible({ id, state }: Delivery, rule: string): LadingError {
  return new LadingError("usage", `${inState(id, state)}, and ${rule}.`, `See: lading status ${id}`);
}

export async function approve(services: Services, id: string): Promise<void> {
  await services.temporal.require();
  await sweep(services, id);
  const delivery = await loadDelivery(services.db, id);
  if (!(await approveAttempt(services.db, delivery)))
    throw notPossible(delivery, "only a held delivery can be approved");
  await signalWorkflow(services, delivery, "wake", "approved");
}

/** Takes effect in Postgres first, so it works with no worker running and even while Temporal is down. */
export async function cancel(services: Services, id: string): Promise<void> {
  const transfer = await findTransferReceipt(services.db, id);
  if (transfer) return cancelTransfer(services, transfer);
  const attempt = await loadDelivery(services.db, id);
  const message = `It was cancelled. To load it after all, run: lading replay ${id}`;
  await endAttempt(services.db, attempt, { code: "cancelled", message });
  const delivery = await loadDelivery(services.db, id);
  if (delivery.state !== "cancelled") {
    throw notPossible(delivery, isSuccess(delivery.state) ? "that cannot be undone" : "there is nothing to cancel");
  }
  await closeAttempt(services, delivery);
  // If this is lost, the workflow finds the cancelled receipt at its next step.
  await services.temporal
    .callIfFound((client) => client.workflow.getHandle(workflowIdOf(delivery)).cancel())
    .catch(() => {});
}

/** Moves the deadline of a delivery that waits for files. */
export async function extend(services: Services, id: string, milliseconds: number): Promise<void> {
  const delivery = await loadDelivery(services.db, id);
  if (!(await extendAttempt(services.db, delivery, milliseconds))) {
    throw notPossible(delivery, "only a delivery that waits for a file has a deadline");
  }
  await signalWorkflow(services, delivery, "wake", `extended by ${formatDuration(milliseconds)}`);
}
