import { closeTransfer, failTransfer, notifyOfTransfer, warnOfTransfer } from "./close.js";
import { collectPieces } from "./collect.js";
import { joinPieces } from "./join.js";

export const transferSteps = {
  collectPieces,
  joinPieces,
  failTransfer,
  closeTransfer,
  notifyOfTransfer,
  warnOfTransfer,
};
