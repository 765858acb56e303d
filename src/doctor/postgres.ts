import { LadingError } from "../domain/errors.js";
import type { Feed } from "../domain/feed.js";
import { tableOfFeed, targetsOf } from "../postgres/catalog/target.js";
import type { Sql } from "../postgres/database.js";
import { schemaVersion } from "../postgres/migrate.js";
import { describeSession, grantsLackingForSchema, grantsLackingForTable } from "../postgres/role.js";

function requireNone(grants: string[], finding: string): void {
  if (grants.length === 0) return;
  throw new LadingError("access-denied", finding, `Have an administrator run: ${grants.join(" ")}`);
}

export async function checkPostgres(sql: Sql): Promise<string> {
  const { role, version, isSupported, isReadOnly } = await describeSession(sql);
  const server = `Postgres ${version} at ${sql.server}`;
  if (!isSupported) throw new LadingError("settings", `${server} is too old.`, "Use version 15 or later.");
  if (isReadOnly) throw new LadingError("settings", `${server} is read-only.`, "Point DATABASE_URL at the primary.");
  return `${server} answers to the role ${role}.`;
}

export async function checkSchema(sql: Sql): Promise<string> {
  requireNone(await grantsLackingForSchema(sql), "The role cannot keep Lading's own tables.");
  const version = await schemaVersion(sql);
  return version === 0
    ? "The first worker or command will create Lading's tables."
    : `Lading's tables are at version ${version}.`;
}

export async function checkTable(sql: Sql, feed: Feed): Promise<string> {
  const table = await tableOfFeed(sql, feed);
  requireNone(await grantsLackingForTable(sql, table, feed), `The role may not ${feed.action} in ${table}.`);
  const { key, appends } = (await targetsOf(sql, [feed]))[0]!;
  return `The role may ${feed.action} in ${table}${appends ? "" : `, by the key (${key.join(", ")})`}.`;
}
