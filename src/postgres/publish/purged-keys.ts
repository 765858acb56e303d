import type { Delivery } from "../../domain/delivery.js";
import { isAboutRowsOf } from "../catalog/kin.js";
import type { Sql } from "../database.js";
import type { Classified } from "./classify.js";
import { columnIndex } from "./expressions.js";
import type { Load } from "./load.js";

const hashesPerRow = 100_000;

/** Equal keys must hash alike, however they were written and whatever the session's time zone. */
function hashOf(load: Load, key: string[]): string {
  const parts = key.map((name) => {
    const index = columnIndex(load, name);
    const { type, bareType, comparesLoosely } = load.table.columns[index]!;
    // Only Postgres's own hash knows which texts such a collation takes for equal.
    if (type.kind === "text" && comparesLoosely) return `hashtextextended(s.c${index}, 0)`;
    if (type.kind === "numeric" && bareType === "numeric") return `trim_scale(s.c${index})`;
    if (type.kind === "timestamp" && type.zoned) return `s.c${index} at time zone 'UTC'`;
    if (type.kind === "bytea") return `encode(s.c${index}, 'hex')`;
    return bareType.endsWith("citext") ? `lower(s.c${index})` : `s.c${index}`;
  });
  return `sha256(convert_to(row(${parts.join(", ")})::text, 'UTF8'))`;
}

export async function rememberPurgedKeys(tx: Sql, delivery: Delivery, { load, records }: Classified): Promise<void> {
  if (load.purges === 0) return;
  await tx.run(
    `insert into lading._purged_keys ("table", relation, place, key, hashes)
     select $1::text, $1::text::regclass, $2, $3, array_agg(${hashOf(load, load.key)}) from ${records} s
     where outcome in ('deleted', 'notFound') group by position / ${hashesPerRow}`,
    [load.table.name, delivery.place, load.key],
  );
}

/** SQL for the positions of the loading records whose key a later delivery has purged, if there can be any. */
export async function suppressedPositions(tx: Sql, delivery: Delivery, load: Load): Promise<string | undefined> {
  const purges = await tx.rows<{ key: string[]; later: string }>(
    `select distinct key,
            format('"table" = %L and relation = %s and place > %s and key = %L', "table", relation::oid, $2::bigint, key) as later
     from lading._purged_keys where ${isAboutRowsOf("$1")} and place > $2`,
    [load.table.name, delivery.place],
  );
  const selects = purges
    .filter(({ key }) => key.every((name) => columnIndex(load, name) >= 0))
    .map(
      ({ key, later }) =>
        `select position from ${load.staging} s where purges is null
         and ${hashOf(load, key)} in (select unnest(hashes) from lading._purged_keys where ${later})`,
    );
  return selects.join(" union ") || undefined;
}
