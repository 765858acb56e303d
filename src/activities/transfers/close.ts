import { releaseFiles } from "../../client/release.js";
import type { Site } from "../../client/sites.js";
import { wakeTransfer } from "../../client/transfers/workflows.js";
import { hasCode, problemOf, type Problem } from "../../domain/errors.js";
import { baseNameOf, isPartialUpload } from "../../domain/paths.js";
import { conflictsAmong } from "../../domain/pieces.js";
import { firstFew } from "../../domain/reconcile.js";
import type { Joining } from "../../domain/temporal-names.js";
import { inState } from "../../domain/text.js";
import { hasEnded, transferProgress, type Transfer, type TransferReceipt } from "../../domain/transfer.js";
import { loadPieces, updatePieces } from "../../postgres/transfers/pieces.js";
import { loadTransferReceipt } from "../../postgres/transfers/receipts.js";
import {
  addTransferWarning,
  endTransfer,
  loadTransfer,
  markTransferClosed,
  takeNews,
  transfersBehind,
} from "../../postgres/transfers/transfers.js";
import type { Step } from "../boundary.js";
import { post } from "../notify.js";
import { takeChecksums } from "./checksums.js";
import { withTransfer } from "./current.js";

export type TransferEnding = Pick<TransferReceipt, "state" | "size" | "error">;

/** Only a killed worker leaves a half-written file untouched for this long. */
const abandonedAfter = 86_400_000;

export function failTransfer(step: Step, { id }: Joining, problem: Problem): Promise<void> {
  return endTransfer(step.db, id, problem);
}

/** The last step, however the transfer ended. Gives undefined if there is more to do after all. */
export async function closeTransfer(step: Step, joining: Joining): Promise<TransferEnding | undefined> {
  const { id } = joining;
  if (!hasEnded((await loadTransfer(step.db, id)).state)) return undefined;
  const successors = await transfersBehind(step.db, id);
  await Promise.allSettled(successors.map((next) => wakeTransfer(step, next, "wake", `${id} made way`)));

  await takeNews(step.db, id);
  await withTransfer(step, joining, async (transfer, site) => {
    await clearBuilder(site, transfer);
    if (transfer.state === "joined") await releasePieces(step, site, transfer);
  }).catch(async (error: unknown) => {
    if (hasCode(error, "unreachable") || step.signal.aborted) throw error;
    await warnOfTransfer(step, joining, `Its files were not cleared away. ${problemOf(error).message}`);
  });
  if (!(await markTransferClosed(step.db, id))) return undefined;

  const receipt = await loadTransferReceipt(step.db, id);
  const { state, size, error } = receipt;
  const fields = { transfer: id, state, code: error?.code };
  step.log[state === "failed" ? "error" : "info"](fields, `${inState(id, state)}. ${transferProgress(receipt)}`);
  return { state, size, error };
}

async function clearBuilder({ storage }: Site, { id, settings }: Transfer): Promise<void> {
  for await (const file of storage.list(settings.builderDirectory, { recursive: false })) {
    const name = baseNameOf(file.path);
    const isAbandoned = isPartialUpload(name) && Date.now() - file.modifiedAt > abandonedAfter;
    if (name.startsWith(`${id}.`) || isAbandoned) await storage.remove(file);
  }
}

/** Properties go first, so that what is left at any moment cannot pass for a piece. */
async function releasePieces(step: Step, site: Site, { id, properties }: Transfer): Promise<void> {
  const all = await loadPieces(step.db, id);
  const pieces = all.filter((piece) => piece.state === "received");
  await takeChecksums(step, site, pieces);
  const warnings: string[] = [];
  for (const [piece, finding] of conflictsAmong(all, properties!.TotalPieces)) {
    piece.state = "refused";
    warnings.push(`Left in place: ${finding}`);
  }

  // Where a repeat has taken a piece's name, the older version is not there to be released.
  const newest = [...new Map(pieces.map((piece) => [piece.body.path, piece])).values()];
  const released = newest.filter((piece) => piece.state === "received");
  for (const files of [released.map((piece) => piece.propertiesFile), released.map((piece) => piece.body)]) {
    warnings.push(...(await releaseFiles(site, files, id)).warnings);
  }
  if (warnings.length > 0) await addTransferWarning(step.db, id, firstFew(warnings));
  for (const piece of pieces) if (piece.state === "received") piece.state = "released";
  await updatePieces(step.db, pieces);
}

export async function notifyOfTransfer(step: Step, { id }: Joining): Promise<void> {
  const receipt = await loadTransferReceipt(step.db, id);
  const text = `${inState(id, "failed")}. ${receipt.error!.message}`;
  await post(step, { event: "failed", text, ...receipt, link: await step.temporal.linkTo(id) });
}

export async function warnOfTransfer(step: Step, { id }: Joining, warning: string): Promise<void> {
  step.log.warn({ transfer: id }, warning);
  await addTransferWarning(step.db, id, warning);
}
