import { openSite, type Site } from "../../client/sites.js";
import { hasCode, problemOf } from "../../domain/errors.js";
import type { Joining } from "../../domain/temporal-names.js";
import type { Transfer } from "../../domain/transfer.js";
import { loadTransfer, noteTransferOutage } from "../../postgres/transfers/transfers.js";
import type { Step } from "../boundary.js";

/** Works on the transfer as it stands, and shows on its receipt any outage that gets in the way. */
export async function withTransfer<Result>(
  step: Step,
  { id }: Joining,
  work: (transfer: Transfer, site: Site) => Promise<Result>,
): Promise<Result> {
  const transfer = await loadTransfer(step.db, id);
  try {
    return await work(transfer, await openSite(step, { source: transfer.settings.source }));
  } catch (error) {
    if (hasCode(error, "unreachable")) await noteTransferOutage(step.db, id, problemOf(error));
    throw error;
  }
}
