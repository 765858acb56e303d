import { createHash } from "node:crypto";
import type { ByteRange, StoredFile } from "../domain/stored-file.js";
import type { Storage } from "./storage.js";

/** Why this version cannot be moved or removed, given what is at its path now. */
export function obstacleTo(file: StoredFile, current: StoredFile | undefined): "gone" | "changed" | undefined {
  if (!current) return "gone";
  return current.version === file.version ? undefined : "changed";
}

/** The part of a range that the file has. Without a range, the whole file. */
export function rangeWithin(file: StoredFile, range: ByteRange = { start: 0, end: file.size }): ByteRange {
  const end = Math.min(range.end, file.size);
  return { start: Math.min(range.start, end), end };
}

export async function haveSameBytes(storage: Storage, one: StoredFile, other: StoredFile): Promise<boolean> {
  return one.size === other.size && (await digestOf(storage.read(one))) === (await digestOf(storage.read(other)));
}

async function digestOf(bytes: AsyncIterable<Buffer>): Promise<string> {
  const hash = createHash("sha256");
  for await (const buffer of bytes) hash.update(buffer);
  return hash.digest("hex");
}
