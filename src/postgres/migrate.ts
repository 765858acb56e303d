import { LadingError } from "../domain/errors.js";
import type { Database, Sql } from "./database.js";
import { initial } from "./migrations/001/index.js";

/** Forward only. A released migration never changes. */
const migrations = [initial];

/** 0 if there is no schema yet. */
export async function schemaVersion(sql: Sql): Promise<number> {
  // Unlike to_regclass, this sees a schema that another process created while we waited for the lock.
  const [exists] = await sql.rows("select from pg_tables where schemaname = 'lading' and tablename = '_migrations'");
  if (!exists) return 0;
  const { version } = await sql.one<{ version: number }>("select max(version) as version from lading._migrations");
  if (version > migrations.length) {
    throw new LadingError(
      "settings",
      `The database has version ${version} of Lading's schema, and this release knows ${migrations.length}.`,
      "Upgrade Lading.",
    );
  }
  return version;
}

/** Safe when several processes start together, and needs no right to create anything once the schema is current. */
export async function migrate(db: Database): Promise<void> {
  if ((await schemaVersion(db)) === migrations.length) return;
  await db.transaction(async (tx) => {
    await tx.run("select pg_advisory_xact_lock(hashtextextended('lading migrate', 0))");
    const current = await schemaVersion(tx);
    if (current === 0) {
      // An administrator may have made the schema for a role that cannot.
      const [schema] = await tx.rows("select from pg_namespace where nspname = 'lading'");
      if (!schema) await tx.run("create schema lading");
      await tx.run("create table lading._migrations (version integer primary key, at timestamptz default now())");
    }
    for (const [index, migration] of migrations.entries()) {
      if (index < current) continue;
      await tx.run(migration);
      await tx.run("insert into lading._migrations (version) values ($1)", [index + 1]);
    }
  });
}
