import { buffer } from "node:stream/consumers";
import { LadingError } from "../domain/errors.js";
import { maxManifestBytes } from "../domain/manifest.js";
import { formatSize } from "../domain/units.js";
import type { Storage } from "../storage/index.js";

/** One name a line, or all on one line with commas between them. */
export function parseFileList(bytes: Uint8Array): string[] {
  const text = new TextDecoder().decode(bytes).trim();
  const names = text.split(/[\r\n]/.test(text) ? /[\r\n]/ : ",");
  return names.map((name) => name.trim()).filter((name) => name !== "");
}

export async function readFileList(storage: Storage, path: string): Promise<string[]> {
  const list = await storage.stat(path);
  if (!list) throw new LadingError("file-missing", `There is no fileList at ${path}.`, "Run the pickup once there is.");
  if (list.size > maxManifestBytes) {
    const finding = `A fileList may have ${formatSize(maxManifestBytes)}, and ${path} has ${formatSize(list.size)}.`;
    throw new LadingError("limit-exceeded", finding, "List fewer files at a time.");
  }
  return parseFileList(await buffer(storage.read(list)));
}
