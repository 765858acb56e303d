import { setTimeout } from "node:timers/promises";
import type { TransferReceipt } from "../../domain/transfer.js";
import { loadTransferReceipt } from "../../postgres/transfers/receipts.js";
import type { Services } from "../services.js";

const lookEvery = 100;

/** Waits until a transfer has ended and its pieces are released. */
export async function followTransfer({ db }: Services, id: string): Promise<TransferReceipt> {
  for (;;) {
    const receipt = await loadTransferReceipt(db, id);
    if (receipt.closedAt !== null) return receipt;
    await setTimeout(lookEvery);
  }
}
