import { cancel as cancelDelivery } from "../../client/decisions.js";
import { loadReceipt } from "../../postgres/receipts.js";
import type { GlobalOptions } from "../options.js";
import { withServices } from "../session.js";
import { printReceipt } from "../watch.js";

export default function cancel(options: GlobalOptions, id: string): Promise<void> {
  return withServices(options, async (services) => {
    await cancelDelivery(services, id);
    await printReceipt(services, await loadReceipt(services.db, id), options);
  });
}
