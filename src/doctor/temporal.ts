import { missingSearchAttributes } from "../client/search-attributes.js";
import type { Temporal } from "../client/temporal.js";
import { noWorkerOn, workersPolling } from "../client/workflows.js";
import { searchAttributeNames } from "../domain/temporal-names.js";
import type { Result } from "./findings.js";

export async function checkTemporal(temporal: Temporal): Promise<string> {
  await temporal.require();
  const { connectionOptions, namespace } = await temporal.config();
  return `Temporal at ${connectionOptions.address} has the namespace ${namespace}.`;
}

export async function checkSearchAttributes(temporal: Temporal): Promise<Result> {
  const missing = await missingSearchAttributes(temporal);
  if (missing.length === 0) return `${Object.values(searchAttributeNames).join(" and ")} are registered.`;
  return {
    warning: `The namespace lacks ${missing.join(" and ")}. The first worker adds them. Where it may not, as on Temporal Cloud, add them with the type Keyword.`,
  };
}

/** Only a warning, since deliveries wait for a worker and lose nothing. */
export async function checkWorkers(temporal: Temporal, taskQueue: string): Promise<Result> {
  const workers = await workersPolling(temporal, taskQueue);
  if (workers.length > 0) return `Task queue ${taskQueue} is polled by ${workers.join(", ")}.`;
  return { warning: noWorkerOn(taskQueue) };
}
