import { incompleteCopy } from "../../domain/copy.js";
import { outcomes, recordsIn, sum } from "../../domain/counts.js";
import { isOpen } from "../../domain/delivery.js";
import type { PendingFile, Receipt } from "../../domain/receipt.js";
import { inState, printable } from "../../domain/text.js";
import { countOf, formatCount } from "../../domain/units.js";
import { copyLines } from "./copies.js";
import { table, type Cell } from "./table.js";

/** A receipt should fit a screen. `--json` has every file. */
const filesShown = 25;

export const toTheSecond = (time: string): string => `${time.slice(0, 19).replace("T", " ")} UTC`;

/** A check goes through the state `publishing` too, which would alarm whoever reads it. */
export function standing({ id, state, checkOnly }: Receipt): string {
  return inState(id, checkOnly && state === "publishing" ? "being checked" : state);
}

function pendingLine({ name, waitingFor, chunks, chunksStaged }: PendingFile): string {
  if (waitingFor !== null) return `${name} waits for ${waitingFor}.`;
  if (chunks === 0) return `${name} is not read yet.`;
  return chunks === 1 ? `${name} is being staged.` : `${name} has ${chunksStaged} of ${chunks} chunks staged.`;
}

/** Why the delivery has not ended yet. */
export function pendingLines({ pending, behind, deadline, lastError }: Receipt, most: number): string[] {
  return [
    ...pending.slice(0, most).map(pendingLine),
    ...(pending.length > most ? [`${formatCount(pending.length - most)} more to be staged.`] : []),
    ...(behind ? [`It is behind ${behind}.`] : []),
    ...(deadline ? [`It fails at ${toTheSecond(deadline)} unless something arrives.`] : []),
    ...(lastError ? [`Retrying after: ${lastError.message}`] : []),
  ];
}

function fileTable({ files, counts }: Receipt): string[] {
  if (files.length === 0) return [];
  const isInOrder = (file: Receipt["files"][number]): number =>
    Number(file.rejected === 0 && file.read === (file.declared ?? file.read));
  const shown =
    files.length > filesShown ? files.toSorted((a, b) => isInOrder(a) - isInOrder(b)).slice(0, filesShown) : files;
  const rows: Cell[][] = shown.map((file) => [file.name, file.size, file.declared, file.read, file.rejected]);
  if (shown.length < files.length) rows.push([`and ${formatCount(files.length - shown.length)} more`, "", "", "", ""]);
  rows.push(["total", sum(files, (file) => file.size ?? 0), counts.declared, counts.read, counts.rejected]);
  return table(["file", "bytes", "declared", "read", "rejected"], rows);
}

function outcomeLine({ state, counts, removedRows }: Receipt): string[] {
  const parts = outcomes
    .filter((outcome) => counts[outcome] > 0)
    .map((outcome) => `${formatCount(counts[outcome])} ${outcome}`);
  const isCounted =
    recordsIn(counts) === counts.read && (state === "failed" ? counts.rejected < counts.read : counts.read > 0);
  const rows = removedRows > 0 ? `; ${countOf(removedRows, "row")} removed` : "";
  const mood = state === "published" || state === "duplicate" ? "" : "If published: ";
  return isCounted ? [`${mood}${formatCount(counts.read)} read = ${parts.join(" + ")}${rows}`] : [];
}

function closingLine(receipt: Receipt): string {
  const { state, checkOnly, attempt, tables, counts, removedRows } = receipt;
  const changed = state === "published" && counts.inserted + counts.updated + removedRows > 0;
  const subject = tables.join(", ") || "No table";
  const verb = tables.length > 1 ? "have" : "has";
  const effect = changed || tables.length === 0 ? "changed" : `not changed${isOpen(state) && !checkOnly ? " yet" : ""}`;
  return `${standing(receipt)}${attempt > 1 ? ` (attempt ${attempt})` : ""}. ${subject} ${verb} ${effect}.`;
}

export function receiptText(receipt: Receipt, link: string | undefined): string {
  const paragraphs = [
    fileTable(receipt),
    outcomeLine(receipt),
    copyLines(receipt.copies),
    pendingLines(receipt, 10),
    receipt.warnings.map((warning) => `Warning: ${warning}`),
    receipt.error ? [receipt.error.message] : [],
    [[closingLine(receipt), link].filter(Boolean).join(" ")],
  ];
  return paragraphs
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.map(printable).join("\n"))
    .join("\n\n");
}

const isAboutIncompleteCopy = (warning: string): boolean => warning.startsWith(incompleteCopy);

export function receiptListText(receipts: Receipt[]): string {
  if (receipts.length === 0) return "There are no deliveries yet.";
  const rows = receipts.map(({ id, state, checkOnly, noticedAt, counts, error, behind, pending, warnings }): Cell[] => [
    id,
    checkOnly && state !== "checked" ? `${state} (check)` : state,
    toTheSecond(noticedAt),
    counts.declared,
    counts.read,
    counts.rejected,
    error?.code ??
      (behind && `behind ${behind}`) ??
      pending[0]?.name ??
      (warnings.some(isAboutIncompleteCopy) ? "copy failed" : ""),
  ]);
  return table(["id", "state", "noticed", "declared", "read", "rejected", "why"], rows).join("\n");
}
