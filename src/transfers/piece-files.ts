import { buffer } from "node:stream/consumers";
import { crc32 } from "node:zlib";
import { hasCode, LadingError } from "../domain/errors.js";
import { baseNameOf, pathWithin } from "../domain/paths.js";
import type { Piece } from "../domain/pieces.js";
import type { StoredFile } from "../domain/stored-file.js";
import { propertiesSuffix, type PieceProperties } from "../domain/transfer.js";
import type { BufferPool } from "../storage/buffer-pool.js";
import type { Bytes, Storage } from "../storage/index.js";

const largestProperties = 64 * 1024;
/** Properties that still end early after this long are broken, and not just slow. */
const longestWrite = 10_000;

/**
 * Writes the body, and then the properties that announce it, which it gives.
 *
 * @param mark Keeps the name apart from other pieces with this number.
 */
export async function writePiece(
  storage: Storage,
  directory: string,
  mark: string,
  properties: PieceProperties,
  body: Bytes,
): Promise<StoredFile> {
  // A leading dot would hide it from the listener.
  const stem = baseNameOf(pathWithin("", properties.SourceName)).replace(/^\.+/, "");
  const name = [[...stem].slice(0, 50).join(""), mark, String(properties.PieceNumber).padStart(5, "0")];
  const path = pathWithin(directory, name.filter(Boolean).join("."));
  await storage.write(path, body, { overwrite: true });
  const json = Buffer.from(`${JSON.stringify(properties, null, 2)}\n`);
  return (await storage.write(path + propertiesSuffix, [json], { overwrite: true }))!;
}

/** The JSON as it was written, or undefined if it is still being written. */
export async function readProperties(storage: Storage, file: StoredFile): Promise<unknown> {
  if (file.size > largestProperties) {
    throw new LadingError("piece-invalid", `${file.path} is over 64 KB, too large to be a piece's properties.`);
  }
  const text = new TextDecoder().decode(await buffer(storage.read(file))).trim();
  try {
    return JSON.parse(text);
  } catch {
    const endsEarly = text === "" || (text.startsWith("{") && !text.endsWith("}"));
    if (endsEarly && Date.now() - file.modifiedAt < longestWrite) return undefined;
    throw new LadingError("piece-invalid", `${file.path} is no valid JSON.`);
  }
}

/**
 * Reads a body, and notes on the piece its checksum or that it is lost. The checksum only has to tell a repeat from a
 * sender's mistake, and CRC-32 does that at several times the speed of SHA-256.
 */
export async function* readBody(
  storage: Storage,
  piece: Piece,
  pool: BufferPool,
  signal: AbortSignal,
): AsyncIterable<Buffer> {
  let crc = 0;
  try {
    for await (const part of storage.read(piece.body, undefined, pool)) {
      signal.throwIfAborted();
      crc = crc32(part, crc);
      yield part;
    }
  } catch (error) {
    if (hasCode(error, "file-changed")) piece.state = "lost";
    throw error;
  }
  piece.checksum = `${piece.body.size}-${crc.toString(16)}`;
}
