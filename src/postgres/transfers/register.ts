import type { Problem } from "../../domain/errors.js";
import { disagreement, resendTransferStep } from "../../domain/pieces.js";
import { firstFew } from "../../domain/reconcile.js";
import type { TransferSettings } from "../../domain/settings.js";
import type { StoredFile } from "../../domain/stored-file.js";
import type { PieceProperties, Transfer } from "../../domain/transfer.js";
import type { Sql } from "../database.js";
import { arrivalKey } from "../register.js";
import { addTransferWarning, endTransfer, lockTransfer } from "./transfers.js";

/** A properties file that has been read. It is `valid`, or has a `problem`. */
export interface PieceArrival {
  key: string;
  file: StoredFile;
  /** Null if not even that can be read. The piece is then a failed transfer of its own. */
  transferId: string | null;
  valid?: { properties: PieceProperties; body: StoredFile; target: string; expiresAt: Date };
  problem?: Problem;
}

export function idOfTransfer(taskQueue: string, settings: TransferSettings, transferId: string): string {
  const readable = transferId.replace(/[^\w-]+/g, "_").slice(0, 40);
  return `transfer-${readable}-${arrivalKey(taskQueue, settings.name, transferId).slice(0, 12)}`;
}

/**
 * Records pieces of one transfer, and the transfer if they are its first. Call it in a transaction. Gives the transfer
 * if its workflow needs a signal.
 */
export async function registerPieces(
  tx: Sql,
  taskQueue: string,
  settings: TransferSettings,
  arrivals: PieceArrival[],
): Promise<Transfer | undefined> {
  const first = arrivals.find((arrival) => arrival.valid) ?? arrivals[0]!;
  const id = idOfTransfer(taskQueue, settings, first.transferId ?? `unreadable-${first.key}`);
  const { properties, target, expiresAt } = first.valid ?? {};
  await tx.run(
    `insert into lading._transfers (id, transfer_id, task_queue, settings, properties, target, expires_at)
     values ($1, $2, $3, $4, $5::jsonb - 'PieceNumber', $6, $7) on conflict do nothing`,
    [id, first.transferId, taskQueue, settings, properties, target, expiresAt],
  );
  const transfer = await lockTransfer(tx, id);

  const judged = arrivals.map((arrival) => ({ ...arrival, problem: arrival.problem ?? conflictOf(arrival, transfer) }));
  const added = await insertPieces(tx, id, judged);
  if (added.size === 0 || transfer.state === "failed" || transfer.state === "cancelled") return undefined;
  await refuse(
    tx,
    transfer,
    judged.flatMap(({ key, problem }) => (problem && added.has(key) ? [problem] : [])),
  );
  const isFirstNews = await tx.run(
    "update lading._transfers set has_news = true, closed_at = null where id = $1 and not has_news",
    [id],
  );
  return isFirstNews ? transfer : undefined;
}

function conflictOf({ file, valid }: PieceArrival, { properties }: Transfer): Problem | undefined {
  const message = valid && properties && disagreement(file.path, valid.properties, properties);
  return message ? { code: "pieces-conflict", message } : undefined;
}

/** Gives the keys of those that were new. Expiry goes by when a piece landed, however late the listener is. */
async function insertPieces(tx: Sql, id: string, arrivals: PieceArrival[]): Promise<Set<string>> {
  const pieces = arrivals.map(({ key, file, valid, problem }) => ({
    key,
    file,
    number: valid?.properties.PieceNumber,
    body: valid?.body,
    state: !valid || problem || file.modifiedAt > valid.expiresAt.getTime() ? "refused" : "received",
  }));
  const added = await tx.rows<{ arrival: string }>(
    `insert into lading._pieces (arrival, transfer, number, body, properties_file, state)
     select key, $1, number, body, file, state
     from jsonb_to_recordset($2) p (key text, number integer, body jsonb, file jsonb, state text)
     on conflict do nothing returning arrival`,
    [id, JSON.stringify(pieces)],
  );
  return new Set(added.map(({ arrival }) => arrival));
}

/** Once the join has begun, a bad piece can no longer change the outcome. */
async function refuse(tx: Sql, { id, state }: Transfer, problems: Problem[]): Promise<void> {
  if (problems.length === 0) return;
  const findings = firstFew(problems.map((problem) => problem.message));
  if (state === "joining" || state === "joined") await addTransferWarning(tx, id, `Left in place: ${findings}`);
  else await endTransfer(tx, id, { code: problems[0]!.code, message: `${findings} ${resendTransferStep}` });
}
