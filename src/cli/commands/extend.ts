import { extend as extendDelivery } from "../../client/decisions.js";
import { loadReceipt } from "../../postgres/receipts.js";
import type { GlobalOptions } from "../options.js";
import { withServices } from "../session.js";
import { printReceipt } from "../watch.js";

export default function extend(options: GlobalOptions, id: string, duration: number): Promise<void> {
  return withServices(options, async (services) => {
    await extendDelivery(services, id, duration);
    await printReceipt(services, await loadReceipt(services.db, id), options);
  });
}
