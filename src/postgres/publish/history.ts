import { createHash } from "node:crypto";
import { sum } from "../../domain/counts.js";
import type { Delivery, DeliveryFile } from "../../domain/delivery.js";
import { guardedTableRows, type Effect } from "../../domain/holds.js";
import { isAboutRowsOf } from "../catalog/kin.js";
import type { Sql } from "../database.js";
import type { Classified } from "./classify.js";
import { keysMatch, stagedValue, storedValue } from "./expressions.js";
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

/** Of two equal versions the later delivery's wins, and the row does not tell which delivery wrote it. */
async function countTies(sql: Sql, { load, records, counts }: Classified): Promise<number> {
  if (!load.version || counts.updated === 0) return 0;
  const { ties } = await sql.one<{ ties: number }>(
    `select count(*) as ties from ${records} s join ${load.table.name} t on ${keysMatch(load)}
     where s.outcome = 'updated' and ${stagedValue(load, load.version)} = ${storedValue(load.version)}`,
  );
  return ties;
}

export async function effectOf(sql: Sql, delivery: Delivery, classified: Classified): Promise<Effect> {
  const { load, counts, removedRows } = classified;
  const { appends, replaces, holdIfRemoves } = load;
  const [overtaken] = await sql.rows<NonNullable<Effect["overtaken"]>>(
    `select delivery as latest, bool_or(replaced) over () as replaced from lading._publishes
     where ${isAboutRowsOf("$1")} and place > $2 order by place desc limit 1`,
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
    ties: overtaken ? await countTies(sql, classified) : 0,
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
  await tx.run(
    `insert into lading._publishes ("table", relation, place, delivery, replaced)
     values ($1::text, $1::text::regclass, $2, $3, $4)`,
    [load.table.name, delivery.place, delivery.id, load.replaces],
  );
}
