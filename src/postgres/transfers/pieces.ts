import type { Piece } from "../../domain/pieces.js";
import type { Sql } from "../database.js";
import { lookup } from "../lookup.js";

export async function knownPieces(sql: Sql, arrivals: string[]): Promise<Set<string>> {
  const rows = await sql.rows<Pick<Piece, "arrival">>("select arrival from lading._pieces where arrival = any($1)", [
    arrivals,
  ]);
  return new Set(rows.map(({ arrival }) => arrival));
}

/** In the order of their arrival. */
export function loadPieces(sql: Sql, transfer: string): Promise<Piece[]> {
  return sql.rows(
    `select arrival, number, body, properties_file as "propertiesFile", state, checksum
     from lading._pieces where transfer = $1 and state <> 'refused' order by place`,
    [transfer],
  );
}

/** A piece leaves `received` once and keeps its first checksum, so a late activity attempt undoes nothing. */
export async function updatePieces(sql: Sql, pieces: Piece[]): Promise<void> {
  if (pieces.length === 0) return;
  await sql.run(
    `update lading._pieces
     set state = $2::jsonb -> arrival ->> 'state', checksum = coalesce(checksum, $2::jsonb -> arrival ->> 'checksum')
     where arrival = any($1) and state = 'received'`,
    lookup(pieces, "arrival"),
  );
}
