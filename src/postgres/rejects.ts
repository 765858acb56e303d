import type { Attempt } from "../domain/delivery.js";
import type { Reject } from "../domain/position.js";
import type { RejectReceipt } from "../domain/receipt.js";
import type { Target } from "./catalog/target.js";
import { quoteName, type Sql } from "./database.js";

export async function storeRejects(tx: Sql, { id }: Attempt, file: number, rejects: Reject[]): Promise<number> {
  if (rejects.length === 0) return 0;
  return tx.run(
    `insert into lading._rejects (delivery, file, record, line, "column", reason, text)
     select $1, $2, * from unnest($3::bigint[], $4::bigint[], $5::text[], $6::text[], $7::text[])`,
    [
      id,
      file,
      rejects.map(({ record }) => record),
      rejects.map(({ line }) => line),
      rejects.map(({ column }) => column),
      rejects.map(({ reason }) => reason),
      rejects.map(({ text }) => text),
    ],
  );
}

/** SQL for the staged record `s` as JSON, for a reject that is found when the file's own text is no longer at hand. */
export function stagedRecordText({ table }: Target): string {
  const values = table.columns.map(({ name }, index) => `s.c${index} as ${quoteName(name)}`);
  return `(select json_strip_nulls(to_json(_record))::text from (select ${values.join(", ")}) _record)`;
}

/** In manifest order, a page at a time. */
export async function* readRejects(sql: Sql, id: string, pageSize = 5_000): AsyncGenerator<RejectReceipt[]> {
  let after = [-1, 0];
  for (;;) {
    const page = await sql.rows<RejectReceipt & { fileIndex: number }>(
      `select file, record, line, "column", reason, text, file_index as "fileIndex" from lading.rejects
       where delivery_id = $1 and (file_index, record) > ($2, $3) order by file_index, record limit $4`,
      [id, ...after, pageSize],
    );
    const last = page.at(-1);
    if (!last) return;
    after = [last.fileIndex, last.record];
    yield page.map(({ fileIndex, ...reject }) => reject);
  }
}

export async function expireRejects(sql: Sql, taskQueue: string, keepFor: number): Promise<void> {
  await sql.run(
    `delete from lading._rejects r using lading._deliveries d
     where d.id = r.delivery and d.task_queue = $1 and d.ended_at < now() - $2 * interval '1 ms'`,
    [taskQueue, keepFor],
  );
}
