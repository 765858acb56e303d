import type { CopyReceipt } from "../../domain/copy.js";
import type { State } from "../../domain/delivery.js";
import type { Sql } from "../database.js";
import { isoTime } from "../deliveries.js";

const receiptColumns = `c.name, c.lake, c.file, c.chunk, c.chunks, c.records, c.size, c.sha256,
                        ${isoTime("c.written_at")} as "writtenAt", c.manifest`;

/** SQL for a delivery's copies, as a JSON list. */
export function copiesOf(deliveryId: string): string {
  return `(select coalesce(json_agg(shown order by c.lake, c.file_index, c.chunk), '[]')
           from lading.copies c, lateral (select ${receiptColumns}) shown where c.delivery_id = ${deliveryId})`;
}

/** A copy with the delivery behind it. */
export interface Trace extends CopyReceipt {
  delivery: string;
  state: State;
  source: string;
  /** Where the source file lay within the source. */
  path: string;
  runtime: string;
  startDate: string;
}

/** The copies whose name, or whose manifest's name, starts with this text. */
export async function traceCopies(sql: Sql, start: string): Promise<Trace[]> {
  const { ids } = await sql.one<{ ids: string[] }>(
    "select array(select distinct delivery from lading._copies where starts_with(stem, $1)) as ids",
    [start.split(".")[0]],
  );
  return sql.rows(
    `select d.id as delivery, d.state, coalesce(d.origin ->> 'source', d.origin ->> 'folder') as source,
            (select path from lading._files where delivery = d.id and index = c.file_index),
            ${isoTime("d.runtime")} as runtime, ${isoTime("d.start_date")} as "startDate", ${receiptColumns}
     from lading.copies c
     join lading._deliveries d on d.id = c.delivery_id
     where d.id = any($2) and c.delivery_id = any($2) and (starts_with(c.name, $1) or c.manifest = $1)
     order by d.place, c.lake, c.file_index, c.chunk`,
    [start, ids],
  );
}
