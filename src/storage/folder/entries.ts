import { lstat, readdir } from "node:fs/promises";
import { join } from "node:path";
import { ignoring } from "../failures.js";
import type { Root } from "../root.js";
import { childOf, type Entry, type Folder } from "../walk.js";
import { ignoreMissing } from "./errors.js";
import { realPathOf, storedFile } from "./files.js";

/** Enough to keep the thread pool busy, and few enough to let other work in between. */
const namesAtOnce = 256;

export async function* entriesOf(root: Root, folder: Folder): AsyncIterable<Entry> {
  const names = (await readdir(join(root.path, folder.realPath)).catch(ignoreMissing)) ?? [];
  for (let start = 0; start < names.length; start += namesAtOnce) {
    const batch = names.slice(start, start + namesAtOnce);
    const entries = await Promise.all(
      batch.map((name) => inspect(root, childOf(folder.path, name), childOf(folder.realPath, name), false)),
    );
    for (const entry of entries) if (entry) yield entry;
  }
}

async function inspect(root: Root, path: string, realPath: string, linked: boolean): Promise<Entry | undefined> {
  const absolute = `${root.path}/${realPath}`;
  const stats = await lstat(absolute, { bigint: true }).catch(ignoreMissing);
  if (stats?.isSymbolicLink()) {
    const target = await realPathOf(absolute).catch(ignoring("EACCES"));
    const targetPath = target && root.pathOf(target);
    return targetPath === undefined ? undefined : inspect(root, path, targetPath, true);
  }
  if (stats?.isDirectory()) return { folder: { path, realPath }, linked };
  const file = storedFile(path, stats);
  return file && { file };
}
