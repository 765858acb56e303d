import { inState, printable } from "../../domain/text.js";
import { transferProgress, type TransferReceipt } from "../../domain/transfer.js";
import { toTheSecond } from "./receipt.js";
import { table, type Cell } from "./table.js";

export function transferText(receipt: TransferReceipt, link: string | undefined): string {
  const { id, state, target, warnings, lastError, expiresAt } = receipt;
  const effect = state === "joined" ? "changed" : `not changed${receipt.endedAt ? "" : " yet"}`;
  return [
    transferProgress(receipt),
    state === "waiting" && expiresAt && `It expires at ${toTheSecond(expiresAt)}.`,
    lastError && `Retrying after: ${lastError.message}`,
    ...warnings.map((warning) => `Warning: ${warning}`),
    [`${inState(id, state)}.`, target && `${target} has ${effect}.`, link].filter(Boolean).join(" "),
  ]
    .flatMap((line) => (line ? [printable(line)] : []))
    .join("\n");
}

export function transferListText(receipts: TransferReceipt[]): string {
  const rows = receipts.map(({ id, state, noticedAt, target, pieces, error, behind }): Cell[] => [
    id,
    state,
    toTheSecond(noticedAt),
    target ?? "",
    pieces.received,
    pieces.total,
    error?.code ?? (behind && `behind ${behind}`) ?? (pieces.missing && `missing ${pieces.missing}`) ?? "",
  ]);
  return table(["transfer", "state", "noticed", "target", "pieces", "of", "why"], rows).join("\n");
}
