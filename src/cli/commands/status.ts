import { currentReceipt, currentReceipts } from "../../client/follow.js";
import { LadingError } from "../../domain/errors.js";
import type { GlobalOptions } from "../options.js";
import { receiptListText } from "../output/receipt.js";
import { withServices } from "../session.js";
import { printReceipt, watchAndPrint } from "../watch.js";

interface StatusOptions extends GlobalOptions {
  wait?: boolean;
  limit?: number;
}

/** A screen for a person, and enough for a script to find any recent delivery. */
const defaultLimits = { text: 30, json: 1_000 };

export default function status(options: StatusOptions, id: string | undefined): Promise<number | void> {
  const { json, wait, limit = json ? defaultLimits.json : defaultLimits.text } = options;
  if (wait && id === undefined) throw new LadingError("usage", "--wait needs a delivery's ID.");
  return withServices(options, async (services) => {
    if (id !== undefined) {
      return wait
        ? watchAndPrint(services, id, options)
        : printReceipt(services, await currentReceipt(services, id), options);
    }
    const receipts = await currentReceipts(services, limit);
    console.log(json ? JSON.stringify(receipts, null, 2) : receiptListText(receipts));
    if (receipts.length === limit) console.error(`These are the newest ${limit}. For more, use --limit.`);
  });
}
