import { createHash } from "node:crypto";
import { sum } from "../../domain/counts.js";
import type { Delivery, DeliveryFile } from "../../domain/delivery.js";
import { guardedTableRows, type Effect } from "../../domain/holds.js";
import type { Sql } from "../database.js";
import type { Classified } from "./classify.js";
import type { Load } from "./load.js";

/** The same for deliveries that bring the same names and bytes to the same feeds and tables. */
export function fingerprintOf(loads: Load[]): string | null {
  const describe = (load: Load, file: DeliveryFile): string =>
    JSON.stringify([load.table.name, file.feed, file.name, file.actualSha256]);
  const files = loads.flatMap((load) => load.files.map((file) => describe(load, file)));
  return files.length === 0 ? null : createHash("sha256").update(files.sort().join("\n")).digest("hex");
}

export async function findOriginal(sql: Sql, fingerprint: string | null): Promise<string | undefined> {
  const [original] = await sql.rows<{ id: string }>(
    "select id from lading._deliveries where state = 'published' and fingerprint = $1 order by place limit 1",
    [fingerprint],
  );
  return original?.id;
}

/** Counts only as far as it takes to know that the removal is within its share, so a small purge scans little. */
async function countTableRows(sql: Sql, { load, removedRows }: Classified): Promise<number> {
  if (removedRows === 0 || load.holdIfRemoves >= 1) return 0;
  const enough = Math.max(guardedTableRows, Math.ceil(removedRows / load.holdIfRemoves) + 1);
  const { rows } = await sql.one<{ rows: number }>(
    `select count(*) as rows from (select from ${load.table.name} limit $1) some_rows`,
    [Number.isFinite(enough) ? enough : null],
  );
  return rows;
}

export async function effectOf(sql: Sql, delivery: Delivery, classified: Classified): Promise<Effect> {
  const { load, counts, removedRows } = classified;
  const { appends, replaces, holdIfRemoves } = load;
  const [overtaken] = await sql.rows<NonNullable<Effect["overtaken"]>>(
    `select delivery as latest, bool_or(replaced) over () as replaced from lading._publishes
     where "table" = $1 and place > $2 order by place desc limit 1`,
    [load.table.name, delivery.place],
  );
  return {
    table: load.table.name,
    counts: { ...counts, rejected: counts.rejected + sum(load.files, (file) => file.unreadable) },
    removedRows,
    tableRows: await countTableRows(sql, classified),
    holdIfRemoves,
    appends,
    replaces,
    onlyUpsertsUnderVersion: load.version !== null && load.purges === 0 && !replaces,
    overtaken: overtaken ?? null,
  };
}

/** A record that left its row unchanged has still confirmed it, and an older delivery must not undo that unasked. */
export async function recordPublish(
  tx: Sql,
  delivery: Delivery,
  { load, counts, removedRows }: Classified,
): Promise<void> {
  if (!load.replaces && counts.inserted + counts.updated + counts.unchanged + removedRows === 0) return;
  await tx.run(`insert into lading._publishes ("table", place, delivery, replaced) values ($1, $2, $3, $4)`, [
    load.table.name,
    delivery.place,
    delivery.id,
    load.replaces,
  ]);
}
