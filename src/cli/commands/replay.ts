import { sweep } from "../../client/ending.js";
import { replay as replayDelivery } from "../../client/replay.js";
import type { Services } from "../../client/services.js";
import { LadingError } from "../../domain/errors.js";
import type { Receipt } from "../../domain/receipt.js";
import { failedDeliveries } from "../../postgres/deliveries.js";
import { findTransferReceipt } from "../../postgres/transfers/receipts.js";
import { exitStatusOf } from "../exit.js";
import { withServices } from "../session.js";
import { printTransfer } from "../transfer-receipt.js";
import { printReceipt, watch, watchAndPrint, type WatchOptions } from "../watch.js";

interface ReplayOptions extends WatchOptions {
  failed?: boolean;
  since?: Date;
  feed?: string;
}

export default function replay(options: ReplayOptions, id: string | undefined): Promise<number> {
  const choosesMany = options.failed || options.since || options.feed;
  if (id === undefined ? !options.failed : choosesMany) {
    throw new LadingError("usage", "Give either a delivery's ID, or --failed with its filters.");
  }
  return withServices(options, async (services) => {
    if (id === undefined) return replayFailed(services, options);
    if (!(await replayDelivery(services, id)))
      services.log.info({ delivery: id }, `${id} has not failed, so nothing new is started.`);
    const transfer = await findTransferReceipt(services.db, id);
    if (transfer) return printTransfer(services, transfer, { ...options, wait: !options.detach });
    return watchAndPrint(services, id, options);
  });
}

/** One after another, oldest first. The exit status is that of the first that does not succeed. */
async function replayFailed(services: Services, options: ReplayOptions): Promise<number> {
  await sweep(services);
  const { taskQueue, feeds } = await services.settings();
  const failed = await failedDeliveries(services.db, taskQueue, options);
  if (failed.length === 0 && options.feed !== undefined && !feeds.has(options.feed)) {
    throw new LadingError(
      "usage",
      `There is no feed ${options.feed}; the settings have: ${[...feeds.keys()].join(", ")}.`,
    );
  }
  if (failed.length === 0) services.log.info({}, "There is no failed delivery to replay.");
  const receipts: Receipt[] = [];
  for (const { id } of failed) {
    try {
      await replayDelivery(services, id);
    } catch (error) {
      if (!(error instanceof LadingError) || error.code === "unreachable") throw error;
      services.log.warn({ delivery: id }, `Skipping ${id}. ${error.message}`);
      continue;
    }
    const receipt = await watch(services, id, options);
    if (!options.json) await printReceipt(services, receipt, options);
    receipts.push(receipt);
  }
  if (options.json) console.log(JSON.stringify(receipts, null, 2));
  return receipts.map(exitStatusOf).find((status) => status !== 0) ?? 0;
}
