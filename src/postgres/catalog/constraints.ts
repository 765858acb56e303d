import type { Sql } from "../database.js";
import { columnNames, nameOfRelation } from "./table.js";

/** Expressions name the table's columns without a qualifier. */
export interface Check {
  name: string;
  columns: string[];
  expression: string;
}

export interface UniqueIndex {
  name: string;
  columns: string[];
  expressions: string[];
  predicate: string;
  nullsDistinct: boolean;
}

export interface ForeignKey {
  name: string;
  child: string;
  childColumns: string[];
  parent: string;
  parentColumns: string[];
  /** Whether a child row keeps its parent from being deleted. */
  restricts: boolean;
  /** Whether a child row is changed when its parent's value is. */
  followsUpdates: boolean;
}

/** CHECK constraints of the table and of its columns' domains. */
export function checksOf(sql: Sql, table: string): Promise<Check[]> {
  return sql.rows(
    `with recursive typed as (
       select attname, atttypid as type from pg_attribute where attrelid = $1::regclass and attnum > 0
       union all
       select attname, typbasetype from typed join pg_type on oid = type where typtype = 'd'
     )
     select conname as name, ${columnNames("conrelid", "conkey")} as columns, pg_get_expr(conbin, conrelid) as expression
     from pg_constraint where conrelid = $1::regclass and contype = 'c'
     union all
     select conname, array[attname::text], format('(select %s from (select %I as value) v)', pg_get_expr(conbin, 0), attname)
     from typed join pg_constraint on contypid = type and contype = 'c'
     union all
     select typname, array[attname::text], format('%I is not null', attname)
     from typed join pg_type on oid = type where typnotnull`,
    [table],
  );
}

/** The condition under which a row has a partition to go to, if the table is partitioned or is a partition. */
export async function partitionBoundsOf(sql: Sql, table: string): Promise<string | undefined> {
  const [found] = await sql.rows<{ bounds: string }>(
    `select coalesce((select string_agg('(' || coalesce(pg_get_partition_constraintdef(relid), 'true') || ')', ' or ')
                      from pg_partition_tree(oid) where isleaf), 'false') as bounds
     from pg_class where oid = $1::regclass and (relkind = 'p' or relispartition)`,
    [table],
  );
  return found?.bounds;
}

export function uniqueIndexesOf(sql: Sql, table: string): Promise<UniqueIndex[]> {
  return sql.rows(
    `select relname as name, ${columnNames("indrelid", "indkey::int2[]")} as columns,
            array(select pg_get_indexdef(indexrelid, n, false) from generate_series(1, indnkeyatts) n) as expressions,
            coalesce(pg_get_expr(indpred, indrelid), 'true') as predicate, not indnullsnotdistinct as "nullsDistinct"
     from pg_index join pg_class on oid = indexrelid
     where indrelid = $1::regclass and indisunique`,
    [table],
  );
}

/** The foreign keys that lead from or to any of the tables. */
export function foreignKeysOf(sql: Sql, tables: string[]): Promise<ForeignKey[]> {
  return sql.rows(
    `select conname as name, confdeltype in ('a', 'r') as restricts, confupdtype not in ('a', 'r') as "followsUpdates",
            ${nameOfRelation("conrelid")} as child, ${columnNames("conrelid", "conkey")} as "childColumns",
            ${nameOfRelation("confrelid")} as parent, ${columnNames("confrelid", "confkey")} as "parentColumns"
     from pg_constraint
     where contype = 'f' and conparentid = 0 and array[conrelid, confrelid] && array(select to_regclass(name)::oid from unnest($1::text[]) name)`,
    [tables],
  );
}

/** Such a trigger may mend a row before its constraints see it. */
export async function hasBeforeRowTrigger(sql: Sql, table: string): Promise<boolean> {
  const beforeRow = 0b11;
  const triggers = await sql.rows(
    "select from pg_trigger where tgrelid = $1::regclass and tgtype & $2 = $2 and tgenabled <> 'D'",
    [table, beforeRow],
  );
  return triggers.length > 0;
}
