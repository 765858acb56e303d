import type { Site } from "../../client/sites.js";
import { noticePieces } from "../../client/transfers/notice.js";
import { isIgnored } from "../../domain/paths.js";
import { LadingError } from "../../domain/errors.js";
import { conflictsAmong, missingPieces, piecesToJoin, resendTransferStep } from "../../domain/pieces.js";
import { firstFew } from "../../domain/reconcile.js";
import type { StoredFile } from "../../domain/stored-file.js";
import type { Joining } from "../../domain/temporal-names.js";
import {
  transferOfPiece,
  transferProgress,
  transfersIn,
  type Transfer,
  type TransferState,
} from "../../domain/transfer.js";
import { loadPieces } from "../../postgres/transfers/pieces.js";
import { loadTransferReceipt } from "../../postgres/transfers/receipts.js";
import { loadTransfer, takeNews } from "../../postgres/transfers/transfers.js";
import { giveUpTurn, takeTurn } from "../../postgres/transfers/turn.js";
import { expiryOf } from "../../transfers/properties.js";
import type { Step } from "../boundary.js";
import { takeChecksums } from "./checksums.js";
import { withTransfer } from "./current.js";

/** As much about a transfer as belongs in a workflow's history, however many pieces it has. */
export interface Collected {
  state: TransferState;
  progress: string;
  /** In milliseconds. Null once it has every piece. */
  expiresIn: number | null;
}

/** Compares the pieces that have come, and takes the transfer's turn at its target once all are there. */
export function collectPieces(step: Step, joining: Joining): Promise<Collected> {
  return withTransfer(step, joining, async (transfer, site) => {
    if (transfer.state === "waiting" || transfer.state === "queued") await collect(step, site, transfer);
    const receipt = await loadTransferReceipt(step.db, transfer.id);
    const { expiresIn } = await loadTransfer(step.db, transfer.id);
    return {
      state: receipt.state,
      progress: transferProgress(receipt) + (receipt.pieces.missing ? ` It expires at ${receipt.expiresAt}.` : ""),
      expiresIn: receipt.pieces.missing ? expiresIn : null,
    };
  });
}

async function collect(step: Step, site: Site, transfer: Transfer): Promise<void> {
  const { TransferId, TotalPieces } = transfer.properties!;
  const hasExpired = transfer.expiresIn! <= 0;
  if (hasExpired) await lookAtSource(step, site, transfer);
  await takeNews(step.db, transfer.id);
  const pieces = await loadPieces(step.db, transfer.id);

  // With each piece there exactly once, the join's own reading gives the checksums.
  const isExact = pieces.length === TotalPieces && piecesToJoin(pieces).length === TotalPieces;
  if (!isExact) await takeChecksums(step, site, pieces);
  const conflicts = [...conflictsAmong(pieces, TotalPieces).values()];
  if (conflicts.length > 0) {
    throw new LadingError("pieces-conflict", `Transfer ${TransferId}: ${firstFew(conflicts)}`, resendTransferStep);
  }

  const numbers = piecesToJoin(pieces).map((piece) => piece.number);
  const missing = missingPieces(numbers, TotalPieces);
  if (missing === null) return takeTurn(step.db, transfer);
  if (hasExpired) {
    const finding = `Transfer ${TransferId} expired at ${expiryOf(transfer.properties!).toISOString()}.`;
    throw new LadingError("transfer-expired", `${finding} Pieces missing by then: ${missing}.`, resendTransferStep);
  }
  if (transfer.state === "queued") await giveUpTurn(step.db, transfer.id, null);
}

/** Pieces that landed in time count, even if no listener has been there to see them. */
async function lookAtSource(step: Step, site: Site, { settings }: Transfer): Promise<void> {
  const siblings = transfersIn(await step.settings(), settings.source);
  const skip = (path: string): boolean => isIgnored(site.source!, path);
  const files: StoredFile[] = [];
  for await (const file of site.storage.list(settings.directory, { recursive: true, skip })) {
    if (!skip(file.path) && transferOfPiece(siblings, file.path)?.name === settings.name) files.push(file);
  }
  await noticePieces(step, site, settings, files);
}
