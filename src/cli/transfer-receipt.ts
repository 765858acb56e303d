import type { Services } from "../client/services.js";
import { followTransfer } from "../client/transfers/follow.js";
import { errorKinds } from "../domain/errors.js";
import type { TransferReceipt } from "../domain/transfer.js";
import { exitStatuses } from "./exit.js";
import type { GlobalOptions } from "./options.js";
import { transferText } from "./output/transfer.js";

/** Prints a transfer's receipt, with `wait` only once it has ended, and gives the exit status. */
export async function printTransfer(
  services: Services,
  current: TransferReceipt,
  { json, wait }: GlobalOptions & { wait?: boolean },
): Promise<number> {
  const receipt = wait ? await followTransfer(services, current.id) : current;
  const link = await services.temporal.linkTo(receipt.workflowId);
  console.log(json ? JSON.stringify(receipt, null, 2) : transferText(receipt, link));
  return receipt.error ? exitStatuses[errorKinds[receipt.error.code]] : 0;
}
