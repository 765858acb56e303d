import { currentReceipt, currentReceipts } from "../../client/follow.js";
import { LadingError } from "../../domain/errors.js";
import type { Receipt } from "../../domain/receipt.js";
import type { TransferReceipt } from "../../domain/transfer.js";
import { findTransferReceipt, listTransferReceipts } from "../../postgres/transfers/receipts.js";
import type { GlobalOptions } from "../options.js";
import { receiptListText } from "../output/receipt.js";
import { transferListText } from "../output/transfer.js";
import { withServices } from "../session.js";
import { printTransfer } from "../transfer-receipt.js";
import { printReceipt, watchAndPrint } from "../watch.js";

interface StatusOptions extends GlobalOptions {
  wait?: boolean;
  limit?: number;
}

/** A screen for a person, and enough for a script to find any recent delivery. */
const defaultLimits = { text: 30, json: 1_000 };

/** Deliveries keep their own order, which is that of their turns. */
function newestFirst(receipts: Receipt[], transfers: TransferReceipt[]): (Receipt | TransferReceipt)[] {
  const rest = [...transfers];
  const newerThan = ({ noticedAt }: Receipt): TransferReceipt[] =>
    rest.splice(0, rest.findLastIndex((transfer) => transfer.noticedAt > noticedAt) + 1);
  return [...receipts.flatMap((receipt) => [...newerThan(receipt), receipt]), ...rest];
}

function listText(listed: (Receipt | TransferReceipt)[]): string {
  const transfers = listed.filter((receipt) => "kind" in receipt);
  const deliveries = receiptListText(listed.filter((receipt) => "counts" in receipt));
  return transfers.length === 0 ? deliveries : `${deliveries}\n\n${transferListText(transfers)}`;
}

export default function status(options: StatusOptions, id: string | undefined): Promise<number | void> {
  const { json, wait, limit = json ? defaultLimits.json : defaultLimits.text } = options;
  if (wait && id === undefined) throw new LadingError("usage", "--wait needs a delivery's ID.");
  return withServices(options, async (services) => {
    if (id !== undefined) {
      const transfer = await findTransferReceipt(services.db, id);
      if (transfer) return printTransfer(services, transfer, options).then((exitStatus) => (wait ? exitStatus : 0));
      return wait
        ? watchAndPrint(services, id, options)
        : printReceipt(services, await currentReceipt(services, id), options);
    }
    const receipts = await currentReceipts(services, limit);
    const transfers = await listTransferReceipts(services.db, limit);
    const listed = newestFirst(receipts, transfers).slice(0, limit);
    console.log(json ? JSON.stringify(listed, null, 2) : listText(listed));
    if (listed.length === limit) console.error(`These are the newest ${limit}. For more, use --limit.`);
  });
}
