import type { Digest, PlannedCopy } from "../../domain/copy.js";
import { sum } from "../../domain/counts.js";
import type { Attempt } from "../../domain/delivery.js";
import { LadingError } from "../../domain/errors.js";
import type { Database, Sql } from "../database.js";

export interface LedgerCopy extends PlannedCopy {
  records: number;
  /** Null until it is written. */
  digest: Digest | null;
  manifest: string | null;
}

/** In manifest order. */
export function loadCopies(sql: Sql, { id }: Attempt, lake: string): Promise<LedgerCopy[]> {
  return sql.rows(
    `select file, number, stem, name, format, fields, pages, records, manifest,
            case when written_at is not null then json_build_object('size', size, 'sha256', sha256) end as digest
     from lading._copies where delivery = $1 and lake = $2 order by file, number`,
    [id, lake],
  );
}

/** Takes every name for the delivery, or none. Does nothing if another activity attempt has planned the copy. */
export async function claimCopies(db: Database, attempt: Attempt, lake: string, copies: PlannedCopy[]): Promise<void> {
  const rows = copies.map((copy) => ({ ...copy, records: sum(copy.pages, (page) => page.records) }));
  await db.transaction(async (tx) => {
    await tx.run("select pg_advisory_xact_lock(hashtextextended('lading copies ' || $1, 0))", [lake]);
    if ((await loadCopies(tx, attempt, lake)).length > 0) return;
    await refuseOwnedNames(tx, lake, copies);
    await tx.run(
      `insert into lading._copies (delivery, lake, file, number, stem, name, format, fields, pages, records)
       select $1, $2, * from jsonb_to_recordset($3)
         c (file integer, number integer, stem text, name text, format text, fields jsonb, pages jsonb, records bigint)`,
      [attempt.id, lake, JSON.stringify(rows)],
    );
  });
}

async function refuseOwnedNames(tx: Sql, lake: string, copies: PlannedCopy[]): Promise<void> {
  const [owned] = await tx.rows<{ stem: string; owner: string; file: string }>(
    "select stem, delivery_id as owner, file from lading.copies where lake = $1 and stem = any($2) limit 1",
    [lake, copies.map(({ stem }) => stem)],
  );
  if (!owned) return;
  throw new LadingError(
    "name-taken",
    `The name ${owned.stem} in ${lake} belongs to ${owned.file} of ${owned.owner}.`,
    "Deliveries with the same runtime and start date need different file names, or another payloadId.",
  );
}

export async function markWritten(sql: Sql, lake: string, copy: PlannedCopy, digest: Digest): Promise<void> {
  await sql.run(
    `update lading._copies set size = $4, sha256 = $5, written_at = now()
     where stem = $1 and lake = $2 and name = $3 and written_at is null`,
    [copy.stem, lake, copy.name, digest.size, digest.sha256],
  );
}

export async function markComplete(sql: Sql, { id }: Attempt, lake: string, manifest: string): Promise<void> {
  await sql.run("update lading._copies set manifest = $3 where delivery = $1 and lake = $2", [id, lake, manifest]);
}
