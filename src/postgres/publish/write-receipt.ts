import { activeStates } from "../../domain/delivery.js";
import type { Sql } from "../database.js";
import { addWarnings, attemptIn, type StoredDelivery } from "../deliveries.js";
import type { Verdict } from "./judge.js";

/** Gives false if the attempt has ended meanwhile. */
export async function writeReceipt(
  tx: Sql,
  delivery: StoredDelivery,
  verdict: Verdict,
  fingerprint: string | null,
): Promise<boolean> {
  const { state, counts, removedRows, holds, error, warnings } = verdict;
  // A refused delivery did none of what was counted. A check exists to show it.
  const shown = state !== "failed" || delivery.checkOnly;
  const written = await tx.run(
    `update lading._deliveries
     set state = $3, outcomes = $4, removed_rows = $5, doubt = $6, error = $7, fingerprint = $8, last_error = null,
         behind = null, deadline = null, ended_at = case when $3 <> 'held' then clock_timestamp() end
     where ${attemptIn(activeStates)}`,
    [
      delivery.id,
      delivery.attempt,
      state,
      shown ? counts : null,
      shown ? removedRows : 0,
      { holds, counts, removedRows },
      error,
      fingerprint,
    ],
  );
  if (written === 0) return false;
  await addWarnings(tx, delivery, warnings);
  const refused = "(select count(*) from lading._rejects where delivery = $1 and file = index and by_table)";
  await tx.run(`update lading._files set refused = ${refused} where delivery = $1 and refused <> ${refused}`, [
    delivery.id,
  ]);
  return true;
}
