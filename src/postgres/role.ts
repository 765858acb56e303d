import type { Feed } from "../domain/feed.js";
import { foreignKeysOf } from "./catalog/constraints.js";
import type { Sql } from "./database.js";

export interface Session {
  role: string;
  version: string;
  /** Publishing relies on what version 15 added to the catalog. */
  isSupported: boolean;
  isReadOnly: boolean;
}

export function describeSession(sql: Sql): Promise<Session> {
  return sql.one(
    `select current_user as role, split_part(current_setting('server_version'), ' ', 1) as version,
            current_setting('server_version_num')::integer >= 150000 as "isSupported",
            current_setting('transaction_read_only')::boolean as "isReadOnly"`,
  );
}

async function statements(sql: Sql, query: string, values?: unknown[]): Promise<string[]> {
  return (await sql.rows<{ statement: string }>(query, values)).map(({ statement }) => statement);
}

/** The statements with which an administrator lets this role keep Lading's own schema. */
export function grantsLackingForSchema(sql: Sql): Promise<string[]> {
  return statements(
    sql,
    `select format('grant temporary on database %I to %I;', current_database(), current_user) as statement
     where not has_database_privilege(current_database(), 'temporary')
     union all
     select format('create schema lading authorization %I;', current_user)
     where not exists (select from pg_namespace where nspname = 'lading')
       and not has_database_privilege(current_database(), 'create')
     union all
     select format('grant usage, create on schema lading to %I;', current_user)
     from pg_namespace
     where nspname = 'lading' and not (has_schema_privilege(oid, 'usage') and has_schema_privilege(oid, 'create'))
     union all
     select distinct format('grant %s to %I;', relowner::regrole, current_user)
     from pg_class c join pg_namespace n on n.oid = relnamespace
     where nspname = 'lading' and relname = '_deliveries' and not pg_has_role(relowner, 'usage')`,
  );
}

/** A purge locks rows that the application is writing, which Postgres allows only with UPDATE. */
function privilegesFor({ action, purgeWhen }: Feed): string[] {
  if (action === "append") return ["select", "insert"];
  if (action === "purge") return ["select", "update", "delete"];
  return ["select", "insert", "update", ...(action === "replace" || purgeWhen ? ["delete"] : [])];
}

function grantsLackingOn(sql: Sql, table: string, privileges: string[]): Promise<string[]> {
  return statements(
    sql,
    `with target as (
       select c.oid, relnamespace from pg_class c where format('%s.%I', relnamespace::regnamespace, relname) = $1
     )
     select format('grant usage on schema %s to %I;', relnamespace::regnamespace, current_user) as statement
     from target where not has_schema_privilege(relnamespace, 'usage')
     union all
     select format('grant %s on %s to %I;', string_agg(privilege, ', '), $1::text, current_user)
     from target, unnest($2::text[]) privilege where not has_table_privilege(oid, privilege) having count(*) > 0
     union all
     select distinct format('grant usage on sequence %s to %I;', s.seqrelid::regclass, current_user)
     from target join pg_attrdef a on a.adrelid = target.oid
     join pg_depend d on d.classid = 'pg_attrdef'::regclass and d.objid = a.oid
     join pg_sequence s on d.refclassid = 'pg_class'::regclass and s.seqrelid = d.refobjid
     where 'insert' = any($2) and not has_sequence_privilege(s.seqrelid, 'usage, update')`,
    [table, privileges],
  );
}

/** The statements with which an administrator lets this role publish a feed to its table. */
export async function grantsLackingForTable(sql: Sql, table: string, feed: Feed): Promise<string[]> {
  const privileges = privilegesFor(feed);
  const lacking = await grantsLackingOn(sql, table, privileges);
  // Foreign keys cannot be looked up in a schema that the role may not use.
  if (lacking.some((grant) => grant.startsWith("grant usage on schema"))) return lacking;
  // Telling which record breaks a foreign key means reading the table at its other end.
  for (const { child, parent, restricts } of await foreignKeysOf(sql, [table])) {
    const isRead = child === table || (restricts && privileges.includes("delete"));
    if (isRead) lacking.push(...(await grantsLackingOn(sql, child === table ? parent : child, ["select"])));
  }
  return [...new Set(lacking)];
}
