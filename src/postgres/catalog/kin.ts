import type { Sql } from "../database.js";
import { nameOfRelation } from "./table.js";

/** SQL for the `id` and `name` of a table and of those that share rows with it: its partitions, and its parents. */
function kinOf(table: string): string {
  return `with recursive
            below (id) as (select to_regclass(${table})::oid union select inhrelid from below join pg_inherits on inhparent = id),
            above (id) as (select to_regclass(${table})::oid union select inhparent from above join pg_inherits on inhrelid = id)
          select id, coalesce(${nameOfRelation("kin.id")}, ${table}) as name
          from (select id from below union select id from above) kin`;
}

export async function withKin(sql: Sql, tables: string[]): Promise<string[]> {
  const query = `select distinct name from unnest($1::text[]) own, lateral (${kinOf("own")}) kin`;
  return (await sql.rows<{ name: string }>(query, [tables])).map(({ name }) => name);
}

/**
 * SQL that is true of an entry with a `"table"` and a `relation` that concerns this table's rows. The name outlasts
 * making the table anew, and the relation outlasts renaming it.
 */
export function isAboutRowsOf(table: string): string {
  const kin = `(${kinOf(table)}) kin`;
  return `("table" in (select name from ${kin}) or relation in (select id from ${kin}))`;
}
