import type { Origin } from "../domain/delivery.js";
import type { StoredFile } from "../domain/stored-file.js";
import type { Sql } from "./database.js";
import { lookup } from "./lookup.js";

/** Leaves out the tokens that a publish has used up. */
export async function unusedTokens(sql: Sql, origin: Origin, tokens: StoredFile[]): Promise<Set<StoredFile>> {
  if (tokens.length === 0) return new Set();
  const rows = await sql.rows<{ path: string; version: string }>(
    "select path, version from lading._used_tokens where origin = $1 and path = any($2)",
    [origin, tokens.map((token) => token.path)],
  );
  const used = new Map(rows.map(({ path, version }) => [path, version]));
  return new Set(tokens.filter((token) => used.get(token.path) !== token.version));
}

export async function useUpTokens(tx: Sql, origin: Origin, tokens: StoredFile[]): Promise<void> {
  if (tokens.length === 0) return;
  await tx.run(
    `insert into lading._used_tokens (origin, path, version)
     select distinct on (path) $1, path, version from jsonb_to_recordset($2) t (path text, version text) order by path
     on conflict (origin, path) do update set version = excluded.version`,
    [origin, JSON.stringify(tokens)],
  );
}

/** Once a token is gone, the next one is new, even from a sender whose upload keeps one modification time for ever. */
export async function forgetTokens(sql: Sql, origin: Origin, tokens: StoredFile[]): Promise<void> {
  if (tokens.length === 0) return;
  await sql.run(
    "delete from lading._used_tokens where origin = $1 and path = any($2) and version = $3::jsonb -> path ->> 'version'",
    [origin, ...lookup(tokens, "path")],
  );
}
