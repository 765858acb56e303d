import { isOpen, isSuccess, workflowIdOf, type Attempt } from "../domain/delivery.js";
import {
  endAttempt,
  loadDelivery,
  markClosed,
  unclosedDeliveries,
  type StoredDelivery,
} from "../postgres/deliveries.js";
import { dropStaging } from "../postgres/staging.js";
import type { Services } from "./services.js";
import { startWorkflow, wakeSuccessors, workflowStatus } from "./workflows.js";

/** The last step of every attempt, however it ended. Safe to repeat. */
export async function closeAttempt(services: Services, attempt: Attempt): Promise<void> {
  const delivery = await loadDelivery(services.db, attempt.id);
  if (delivery.attempt !== attempt.attempt || delivery.closed || isOpen(delivery.state)) return;
  if (!isSuccess(delivery.state)) await wakeSuccessors(services, delivery);
  if (!delivery.owesCopy) await dropStaging(services.db, delivery);
  await markClosed(services.db, delivery);
  if (delivery.owesCopy) await wakeSuccessors(services, delivery);
}

async function mendIfOrphaned(services: Services, delivery: StoredDelivery): Promise<void> {
  const { id } = delivery;
  const status = await workflowStatus(services, workflowIdOf(delivery));
  if (status === "running") return;

  const message = `Its workflow ended as ${status} before the publish. To try again, run: lading replay ${id}`;
  const wasLost = status !== undefined && (await endAttempt(services.db, delivery, { code: "workflow-lost", message }));
  if (wasLost) await closeAttempt(services, delivery);

  // A new run does what is left: everything if none was ever started, else notifying, or releasing the files.
  const now = await loadDelivery(services.db, id);
  if (now.attempt === delivery.attempt && (wasLost || !now.closed)) await startWorkflow(services, now);
}

/** Makes receipts true again where a workflow was terminated or never started, so that they hold back nobody. */
export async function sweep(services: Services, id?: string): Promise<void> {
  const { taskQueue } = await services.settings();
  for (const delivery of await unclosedDeliveries(services.db, taskQueue, id)) await mendIfOrphaned(services, delivery);
}
