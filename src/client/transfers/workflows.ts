import { signalNames, type Joining } from "../../domain/temporal-names.js";
import { markdownText, nameInSummary } from "../../domain/text.js";
import type { Transfer } from "../../domain/transfer.js";
import { unclosedTransfers } from "../../postgres/transfers/transfers.js";
import type { transfer as transferWorkflow } from "../../workflows/index.js";
import type { Services } from "../services.js";
import { workflowStatus } from "../workflows.js";

/** Makes a transfer's workflow look again, and starts it if it is not running. */
export async function wakeTransfer(
  { temporal }: Services,
  { id, taskQueue, settings, target }: Transfer,
  signal: keyof typeof signalNames,
  ...about: string[]
): Promise<void> {
  const subject = nameInSummary(target ?? "an invalid piece");
  const joining: Joining = { id, name: settings.name, subject, retryFor: Number.MAX_SAFE_INTEGER };
  await temporal.call((client) =>
    client.workflow.signalWithStart<typeof transferWorkflow, [string[]]>("transfer", {
      workflowId: id,
      taskQueue,
      args: [joining],
      signal: signalNames[signal],
      signalArgs: [about],
      staticSummary: `Join ${subject}`,
      staticDetails: `From ${markdownText(settings.source)}. For the receipt, run \`lading status ${id}\`.`,
    }),
  );
}

/** A transfer whose workflow was terminated or never started goes on in a new run. */
export async function sweepTransfers(services: Services): Promise<void> {
  const { taskQueue } = await services.settings();
  for (const transfer of await unclosedTransfers(services.db, taskQueue)) {
    if ((await workflowStatus(services, transfer.id)) === "running") continue;
    await wakeTransfer(services, transfer, "wake", "its workflow was lost");
  }
}
