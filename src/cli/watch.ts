import { follow } from "../client/follow.js";
import type { Services } from "../client/services.js";
import type { Receipt } from "../domain/receipt.js";
import { loadReceipt } from "../postgres/receipts.js";
import { exitStatusOf, interrupted } from "./exit.js";
import type { GlobalOptions } from "./options.js";
import { progressDisplay } from "./output/progress.js";
import { receiptText } from "./output/receipt.js";

export interface WatchOptions extends GlobalOptions {
  detach?: boolean;
}

/** Follows a delivery with a progress display. Ctrl-C ends the command, and not the delivery. */
export async function watch(services: Services, id: string, { detach }: WatchOptions): Promise<Receipt> {
  if (detach) return loadReceipt(services.db, id);
  const progress = await progressDisplay();
  const stopWatching = (): void => {
    progress.clear();
    console.error(`Stopped watching. The delivery goes on: lading status ${id} --wait`);
    process.exit(interrupted);
  };
  process.once("SIGINT", stopWatching);
  try {
    return await follow({ ...services, log: progress.log }, id, { onProgress: progress.show });
  } finally {
    process.off("SIGINT", stopWatching);
    progress.clear();
  }
}

export async function printReceipt(services: Services, receipt: Receipt, { json }: GlobalOptions): Promise<void> {
  console.log(
    json ? JSON.stringify(receipt, null, 2) : receiptText(receipt, await services.temporal.linkTo(receipt.workflowId)),
  );
}

/** Follows a delivery, prints its receipt, and gives the exit status. */
export async function watchAndPrint(services: Services, id: string, options: WatchOptions): Promise<number> {
  const receipt = await watch(services, id, options);
  await printReceipt(services, receipt, options);
  return exitStatusOf(receipt);
}
