import { setTimeout } from "node:timers/promises";
import type { FollowOptions } from "../../domain/requests.js";
import type { TransferReceipt } from "../../domain/transfer.js";
import { loadTransferReceipt } from "../../postgres/transfers/receipts.js";
import type { Services } from "../services.js";
import { Vigil } from "../vigil.js";
import { sweepTransfers } from "./workflows.js";

const lookEvery = 100;

/** Waits until a transfer has ended and its pieces are released. */
export async function followTransfer(
  services: Services,
  id: string,
  { signal }: Pick<FollowOptions, "signal"> = {},
): Promise<TransferReceipt> {
  const vigil = new Vigil(services, { transfer: id }, () => sweepTransfers(services));
  for (;;) {
    const receipt = await vigil.look(() => loadTransferReceipt(services.db, id));
    if (receipt?.closedAt) return receipt;
    await setTimeout(lookEvery, undefined, { signal });
  }
}
