import { cancel as cancelDelivery } from "../../client/decisions.js";
import { loadReceipt } from "../../postgres/receipts.js";
import { findTransferReceipt } from "../../postgres/transfers/receipts.js";
import type { GlobalOptions } from "../options.js";
import { withServices } from "../session.js";
import { printTransfer } from "../transfer-receipt.js";
import { printReceipt } from "../watch.js";

export default function cancel(options: GlobalOptions, id: string): Promise<void> {
  return withServices(options, async (services) => {
    await cancelDelivery(services, id);
    const transfer = await findTransferReceipt(services.db, id);
    if (transfer) await printTransfer(services, transfer, options);
    else await printReceipt(services, await loadReceipt(services.db, id), options);
  });
}
