import { missingPieces } from "../../domain/pieces.js";
import type { TransferReceipt } from "../../domain/transfer.js";
import type { Sql } from "../database.js";
import { isoTime } from "../deliveries.js";

type Row = Omit<TransferReceipt, "pieces"> & { total: number | null; numbers: number[] };

async function findReceipts(sql: Sql, condition: string, limit: number, values: unknown[]): Promise<TransferReceipt[]> {
  const rows = await sql.rows<Row>(
    `select 'transfer' as kind, id, v.transfer_id as "transferId", v.transfer, v.source, v.source_name as "sourceName",
            v.target, v.target_mode as "targetMode", id as "workflowId", v.state, v.total_pieces as total,
            v.pieces as numbers, v.size, v.warnings, t.error, v.behind, t.last_error as "lastError",
            ${isoTime("v.expires_at")} as "expiresAt", ${isoTime("v.noticed_at")} as "noticedAt",
            ${isoTime("v.ended_at")} as "endedAt", ${isoTime("t.closed_at")} as "closedAt"
     from (select * from lading._transfers where ${condition} order by place desc limit $1) t
     join lading.transfers v using (id)
     order by t.place desc`,
    [limit, ...values],
  );
  return rows.map(({ total, numbers, ...receipt }) => ({
    ...receipt,
    pieces: { total, received: numbers.length, missing: total === null ? null : missingPieces(numbers, total) },
  }));
}

/** By its own ID, or by the sender's TransferId, which cannot hide a delivery. */
export async function findTransferReceipt(sql: Sql, id: string): Promise<TransferReceipt | undefined> {
  const condition = "(id = $2 or transfer_id = $2) and not exists (select from lading._deliveries where id = $2)";
  return (await findReceipts(sql, condition, 1, [id]))[0];
}

export async function loadTransferReceipt(sql: Sql, id: string): Promise<TransferReceipt> {
  return (await findReceipts(sql, "id = $2", 1, [id]))[0]!;
}

/** Newest first. */
export function listTransferReceipts(sql: Sql, limit: number): Promise<TransferReceipt[]> {
  return findReceipts(sql, "true", limit, []);
}
