import { LadingError } from "../../domain/errors.js";
import { resendTransferStep } from "../../domain/pieces.js";
import { inState } from "../../domain/text.js";
import type { TransferReceipt } from "../../domain/transfer.js";
import { endTransfer, loadTransfer, reopenTransfer } from "../../postgres/transfers/transfers.js";
import type { Services } from "../services.js";
import { wakeTransfer } from "./workflows.js";

export async function cancelTransfer(services: Services, { id }: TransferReceipt): Promise<void> {
  await endTransfer(services.db, id, { code: "cancelled", message: "It was cancelled." });
  const transfer = await loadTransfer(services.db, id);
  if (transfer.state !== "cancelled") {
    throw new LadingError("usage", `${inState(id, transfer.state)}, and can no longer be cancelled.`);
  }
  // If this is lost, the workflow finds the cancelled receipt at its next look.
  await wakeTransfer(services, transfer, "wake", "cancelled").catch(() => {});
}

/** Joins the pieces that a failed or cancelled transfer has left in place. Any other gives false. */
export async function replayTransfer(services: Services, { id, error }: TransferReceipt): Promise<boolean> {
  if (!error) return false;
  await services.temporal.require();
  if (!(await reopenTransfer(services.db, id))) {
    throw new LadingError("usage", `A replay cannot mend ${id}.`, resendTransferStep);
  }
  await wakeTransfer(services, await loadTransfer(services.db, id), "wake", "replayed");
  return true;
}
