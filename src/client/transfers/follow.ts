import { setTimeout } from "node:timers/promises";
import { LadingError } from "../../domain/errors.js";
import type { FollowOptions } from "../../domain/requests.js";
import type { TransferReceipt } from "../../domain/transfer.js";
import { findTransferReceipt, loadTransferReceipt } from "../../postgres/transfers/receipts.js";
import type { Services } from "../services.js";
import { Vigil } from "../vigil.js";
import { sweepTransfers } from "./workflows.js";

const lookEvery = 100;

/** Waits until a transfer has ended and its pieces are released. It is named by its own ID, or by its TransferId. */
export async function followTransfer(
  services: Services,
  name: string,
  { signal }: Pick<FollowOptions, "signal"> = {},
): Promise<TransferReceipt> {
  const id = (await findTransferReceipt(services.db, name))?.id;
  if (id === undefined)
    throw new LadingError("usage", `There is no transfer ${name}.`, "List them with: lading status");
  const vigil = new Vigil(services, { transfer: id }, () => sweepTransfers(services));
  for (;;) {
    const receipt = await vigil.look(() => loadTransferReceipt(services.db, id));
    if (receipt?.closedAt) return receipt;
    await setTimeout(lookEvery, undefined, { signal });
  }
}
