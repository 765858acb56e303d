import type { Transaction } from "../database.js";
import { serverErrorOf } from "../errors.js";
import { isEmpty } from "./classify.js";

/** For fewer rows, dropping and building an index costs about what it saves. */
const worthwhileRows = 50_000;

interface Rebuild {
  drop: string;
  create: string;
}

/**
 * The indexes that come back from their definition exactly as they were. That rules out any with a comment, a
 * tablespace, statistics targets or something that depends on it, and any on a table whose triggers, replication or
 * DDL hooks could notice the gap.
 */
function rebuildableIndexes(tx: Transaction, table: string): Promise<Rebuild[]> {
  return tx.rows(
    `select case when k.oid is null then format('drop index %s', i.indexrelid::regclass)
                 else format('alter table %s drop constraint %I', $1::text, k.conname) end as drop,
            pg_get_indexdef(i.indexrelid) || case when k.oid is null then '' else
              format('; alter table %s add constraint %I %s using index %I', $1::text, k.conname,
                     case k.contype when 'p' then 'primary key' else 'unique' end, x.relname) end as create
     from pg_index i
     join pg_class x on x.oid = i.indexrelid
     join pg_class t on t.oid = i.indrelid
     left join pg_constraint k on k.conindid = i.indexrelid and k.conrelid = t.oid and k.contype in ('p', 'u', 'x')
     where t.oid = $1::text::regclass and t.relkind = 'r' and not t.relispartition and not t.relhassubclass
       and pg_has_role(t.relowner, 'usage') and has_schema_privilege(t.relnamespace, 'create')
       and not t.relrowsecurity and current_setting('default_tablespace') = ''
       and i.indisvalid and i.indimmediate and not (i.indisreplident or i.indisclustered or i.indisexclusion)
       and x.reltablespace = 0
       and not exists (select from pg_description where objoid in (x.oid, k.oid))
       and not exists (select from pg_attribute where attrelid = x.oid and attstattarget >= 0)
       and not exists (select from pg_depend where refobjid in (x.oid, k.oid) and objid <> x.oid)
       and not exists (select from pg_depend where objid in (x.oid, k.oid) and deptype in ('e', 'x'))
       and not exists (select from pg_trigger where tgrelid = t.oid and not tgisinternal)
       and not exists (select from pg_publication_tables
                       where format('%I.%I', schemaname, tablename) = $1::text)
       and not exists (select from pg_event_trigger where evtenabled <> 'D')
     order by i.indexrelid`,
    [table],
  );
}

/** Never waits, so that readers do not queue up behind a lock that is itself waiting. */
async function lockIfEmpty(tx: Transaction, table: string): Promise<boolean> {
  await tx.run("savepoint empty_table");
  let locked = false;
  try {
    await tx.run(`lock table ${table} in access exclusive mode nowait`);
    locked = await isEmpty(tx, table);
  } catch (error) {
    if (serverErrorOf(error)?.code !== "55P03") throw error;
  }
  await tx.run(`${locked ? "" : "rollback to empty_table;"} release empty_table`);
  return locked;
}

/** Filling an empty table and then building its indexes takes about half the time of inserting through them. */
export async function withIndexesBuiltLast(
  tx: Transaction,
  table: string,
  rows: number,
  fill: () => Promise<void>,
): Promise<void> {
  const mayPay =
    rows >= worthwhileRows && (await isEmpty(tx, table)) && (await rebuildableIndexes(tx, table)).length > 0;
  const indexes = mayPay && (await lockIfEmpty(tx, table)) ? await rebuildableIndexes(tx, table) : [];
  for (const index of indexes) await tx.run(index.drop);
  await fill();
  // Postgres builds no index while a deferred foreign key check is pending.
  if (indexes.length > 0) await tx.run("set constraints all immediate");
  for (const index of indexes) await tx.run(index.create);
}
