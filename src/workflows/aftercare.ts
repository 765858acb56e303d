import { CancellationScope } from "@temporalio/workflow";
import { incompleteCopy } from "../domain/copy.js";
import type { Ingestion } from "../domain/temporal-names.js";
import { problemIn } from "./failures.js";
import { longestNotifyRetry, nextLookIn, step, withoutEnd } from "./profiles.js";
import type { Run } from "./run.js";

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

/** Copies the delivery to its lakes, after those that were published before it. */
export function copyInTurn({ ingestion, doorbell }: Run): Promise<void> {
  const since = Date.now();
  return orWarn(ingestion, `${incompleteCopy}, and \`lading replay ${ingestion.id}\` writes the rest.`, async () => {
    for (let behind; (behind = await step("copy to the lake").copy(ingestion));) {
      await doorbell.wait({ timeout: nextLookIn(Date.now() - since), summary: `wait for the copy of ${behind}` });
    }
  });
}

export function notify(ingestion: Ingestion, event: "failed" | "held"): Promise<void> {
  const retryFor = Math.min(ingestion.retryFor, longestNotifyRetry);
  return orWarn(ingestion, "The notification was not delivered.", () =>
    step(`notify: ${event}`).notify({ ...ingestion, retryFor }, event),
  );
}
