import type { Column } from "../../domain/column.js";
import type { Sql } from "../database.js";
import { describeTypes } from "./types.js";

export interface TableColumn extends Column {
  /** The type beneath any domains, with its modifier and without it. */
  baseType: string;
  bareType: string;
  /** A COLLATE clause, or "". */
  collation: string;
  /** Whether that collation takes different texts for equal, as one that ignores case does. */
  comparesLoosely: boolean;
  /** SQL for its default, or for its value where it is generated. */
  expression: string | null;
  identityAlways: boolean;
  notNull: boolean;
}

export interface Table {
  /** Qualified and quoted. */
  name: string;
  columns: TableColumn[];
  primaryKey: string[];
  /** The sets of columns that identify at most one row. */
  uniqueKeys: string[][];
  /** See `signatureOf`. */
  signature: string;
}

/** SQL for the qualified, quoted name of a relation, whatever the search path. */
export function nameOfRelation(oid: string): string {
  return `(select format('%s.%I', named.relnamespace::regnamespace, named.relname) from pg_class named
           where named.oid = ${oid})`;
}

/** The schema, if one is written, and the table: each as written, and then as Postgres would fold it. */
export function partsOfName(written: string): [string, ...string[]][] {
  return (written.match(/"(?:[^"]|"")+"|[^."]+/g) ?? []).map((part) =>
    part.startsWith('"') ? [part.slice(1, -1).replaceAll('""', '"')] : [part, part.toLowerCase()],
  );
}

/** Finds a table as a person would name it: `Orders`, `sales.Orders` or `sales."Order Lines"`, exact case first. */
export async function findTable(sql: Sql, written: string): Promise<string | undefined> {
  const parts = partsOfName(written);
  if (parts.length === 0 || parts.length > 2) return undefined;
  const [name, schema] = parts.reverse();
  // Not to_regclass: a role called lading has Lading's own views first on its search path.
  const [found] = await sql.rows<{ name: string }>(
    `select ${nameOfRelation("c.oid")} as name
     from unnest(coalesce($2::name[], current_schemas(false))) with ordinality path (schema, rank)
     join pg_namespace n on n.nspname = path.schema
     join pg_class c on c.relnamespace = n.oid and c.relname = any($1::name[]) and c.relkind in ('r', 'p')
     order by array_position($1::name[], c.relname), path.rank limit 1`,
    [name, schema],
  );
  return found?.name;
}

type ColumnRow = Omit<TableColumn, "type" | "baseType" | "bareType"> & { typeId: number; modifier: number };

/** Changes when a column is added, dropped, renamed or given another type. */
export async function signatureOf(sql: Sql, name: string): Promise<string> {
  const { signature } = await sql.one<{ signature: string }>(
    `select array_agg((attname, atttypid, atttypmod) order by attnum)::text as signature
     from pg_attribute where attrelid = to_regclass($1) and attnum > 0 and not attisdropped`,
    [name],
  );
  return signature;
}

export async function describeTable(sql: Sql, name: string): Promise<Table> {
  const signature = await signatureOf(sql, name);
  const rows = await sql.rows<ColumnRow>(
    `select a.attname as name, a.atttypid as "typeId", a.atttypmod as modifier, a.attnotnull as "notNull",
            a.attgenerated <> '' as generated, a.attidentity = 'a' as "identityAlways",
            case when a.attcollation = 0 then '' else ' collate ' || a.attcollation::regcollation end as collation,
            exists (select from pg_collation where oid = a.attcollation and not collisdeterministic) as "comparesLoosely",
            case when a.attidentity <> '' then format('nextval(%L)', pg_get_serial_sequence($1, a.attname))
                 else coalesce(pg_get_expr(d.adbin, d.adrelid), pg_get_expr(t.typdefaultbin, 0)) end as expression
     from pg_attribute a
     join pg_type t on t.oid = a.atttypid
     left join pg_attrdef d on d.adrelid = a.attrelid and d.adnum = a.attnum
     where a.attrelid = to_regclass($1) and a.attnum > 0 and not a.attisdropped
     order by a.attnum`,
    [name],
  );
  const keys = await sql.rows<{ primary: boolean; columns: string[] }>(
    `select indisprimary as primary, ${columnNames("indrelid", "(indkey::int2[])[0:indnkeyatts - 1]")} as columns
     from pg_index
     where indrelid = to_regclass($1) and indisunique and indisvalid and indpred is null and indexprs is null
     order by 2`,
    [name],
  );
  const types = await describeTypes(sql, rows);
  return {
    name,
    columns: rows.map(({ typeId, modifier, ...column }, index) => ({ ...column, ...types[index]! })),
    primaryKey: keys.find((key) => key.primary)?.columns ?? [],
    uniqueKeys: keys.map((key) => key.columns),
    signature,
  };
}

/** SQL for the names of a relation's columns, given an array of their numbers. */
export function columnNames(relation: string, numbers: string): string {
  return `array(select attname::text from unnest(${numbers}) with ordinality k (number, rank)
                join pg_attribute on attrelid = ${relation} and attnum = k.number order by k.rank)`;
}
