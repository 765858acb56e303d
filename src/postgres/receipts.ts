import { workflowIdOf } from "../domain/delivery.js";
import type { Receipt } from "../domain/receipt.js";
import { copiesOf } from "./copies/receipts.js";
import type { Sql } from "./database.js";
import { isoTime, noSuchDelivery } from "./deliveries.js";

async function findReceipts(sql: Sql, selection: string, values: unknown[]): Promise<Receipt[]> {
  const rows = await sql.rows<Receipt>(
    `select r.id, r.process_type as "processType", r.manifest, '' as "workflowId", r.attempt, r.state,
            json_build_object('declared', r.declared, 'read', r.read, 'inserted', r.inserted, 'updated', r.updated,
              'unchanged', r.unchanged, 'deleted', r.deleted, 'notFound', r.not_found, 'superseded', r.superseded,
              'suppressed', r.suppressed, 'rejected', r.rejected) as counts,
            r.removed_rows as "removedRows", coalesce(f.files, '[]') as files, r.warnings, d.error,
            r.source, r.check_only as "checkOnly", r.tables, coalesce(f.pending, '[]') as pending,
            ${isoTime("r.deadline")} as deadline, r.behind, d.last_error as "lastError",
            ${isoTime("r.noticed_at")} as "noticedAt", ${isoTime("r.ended_at")} as "endedAt",
            ${isoTime("d.closed_at")} as "closedAt", ${copiesOf("d.id")} as copies
     from (select * from lading._deliveries ${selection}) d
     join lading.receipts r using (id),
     lateral (
       select json_agg(json_build_object('name', name, 'size', size, 'declared', declared, 'read', read,
                'rejected', rejected) order by index) as files,
              json_agg(json_build_object('name', name, 'waitingFor', waiting_for, 'chunks', chunks,
                'chunksStaged', chunks_staged) order by index) filter (where not staged and d.ended_at is null) as pending
       from lading.files where delivery_id = d.id
     ) f
     order by d.place desc`,
    values,
  );
  return rows.map((receipt) => ({ ...receipt, workflowId: workflowIdOf(receipt) }));
}

export async function loadReceipt(sql: Sql, id: string): Promise<Receipt> {
  const [receipt] = await findReceipts(sql, "where id = $1", [id]);
  if (!receipt) throw noSuchDelivery(id);
  return receipt;
}

/** Changes whenever the delivery's own row does. It is read in a twentieth of a receipt's time. */
export async function deliveryVersion(sql: Sql, id: string): Promise<string> {
  const [row] = await sql.rows<{ xmin: string }>("select xmin from lading._deliveries where id = $1", [id]);
  return row?.xmin ?? "";
}

/** Newest first. */
export function listReceipts(sql: Sql, limit: number): Promise<Receipt[]> {
  return findReceipts(sql, "order by place desc limit $1", [limit]);
}
