import type { BigIntStats } from "node:fs";
import { realpath, stat } from "node:fs/promises";
import paths from "node:path";
import type { StoredFile } from "../../domain/stored-file.js";
import { unreachable } from "../failures.js";
import { Root } from "../root.js";
import { ignoreMissing } from "./errors.js";

/** Found anew for each operation, since a mount may come and go. */
export async function findRoot(folder: string): Promise<Root> {
  const real = await realPathOf(folder + paths.sep);
  if (real === undefined) throw unreachable(folder, "there is no such folder");
  return new Root(real, realPathOf, paths);
}

export function realPathOf(path: string): Promise<string | undefined> {
  return realpath(path).catch(ignoreMissing);
}

export async function fileAt(absolute: string, path: string): Promise<StoredFile | undefined> {
  return storedFile(path, await stat(absolute, { bigint: true }).catch(ignoreMissing));
}

export function storedFile(path: string, stats: BigIntStats | undefined): StoredFile | undefined {
  if (!stats?.isFile()) return undefined;
  const version = `${stats.size}-${stats.mtimeNs}`;
  return { path, size: Number(stats.size), modifiedAt: Number(stats.mtimeMs), version };
}
