import { CancellationScope } from "@temporalio/workflow";
import type { Ingestion } from "../domain/temporal-names.js";
import { problemIn } from "./failures.js";
import { longestNotifyRetry, step, withoutEnd } from "./profiles.js";

/** For what follows a delivery's outcome and must never alter it: a failure becomes a warning on the receipt. */
export async function orWarn(ingestion: Ingestion, finding: string, work: () => Promise<void>): Promise<void> {
  await CancellationScope.nonCancellable(async () => {
    try {
      await work();
    } catch (error) {
      await step("record a warning").warn({ ...ingestion, ...withoutEnd }, `${finding} ${problemIn(error).message}`);
    }
  });
}

export function notify(ingestion: Ingestion, event: "failed" | "held"): Promise<void> {
  const retryFor = Math.min(ingestion.retryFor, longestNotifyRetry);
  return orWarn(ingestion, "The notification was not delivered.", () =>
    step(`notify: ${event}`).notify({ ...ingestion, retryFor }, event),
  );
}
