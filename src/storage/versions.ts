import { createHash } from "node:crypto";
import { hasCode } from "../domain/errors.js";
import type { StoredFile } from "../domain/stored-file.js";
import type { Bytes, Storage } from "./storage.js";

/** Why this version cannot be moved or removed, given what is at its path now. */
export function obstacleTo(file: StoredFile, current: StoredFile | undefined): "gone" | "changed" | undefined {
  if (!current) return "gone";
  return current.version === file.version ? undefined : "changed";
}

/** A rejection handler for a move whose file changes under it, as when a rival attempt finishes first. */
export function falseIfChanged(error: unknown): false {
  if (!hasCode(error, "file-changed")) throw error;
  return false;
}

export async function haveSameBytes(storage: Storage, one: StoredFile, other: StoredFile): Promise<boolean> {
  return one.size === other.size && (await sha256Of(storage.read(one))) === (await sha256Of(storage.read(other)));
}

export async function sha256Of(bytes: Bytes): Promise<string> {
  const hash = createHash("sha256");
  for await (const buffer of bytes) hash.update(buffer);
  return hash.digest("hex");
}
