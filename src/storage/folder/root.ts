import type { BigIntStats } from "node:fs";
import { realpath } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";
import { leavesSource } from "../../domain/paths.js";
import type { StoredFile } from "../../domain/stored-file.js";
import { unreachable } from "../failures.js";
import { ignoreMissing } from "./errors.js";

/** A source's folder, as the boundary that no path may cross. */
export class Root {
  private constructor(readonly path: string) {}

  /** Found anew for each operation, since a mount may come and go. */
  static async find(path: string): Promise<Root> {
    const real = await realpath(`${path}${sep}`).catch(ignoreMissing);
    if (real === undefined) throw unreachable(path, "there is no such folder");
    return new Root(real);
  }

  /** Where a path leads once every link is followed. It need not exist. */
  async follow(path: string): Promise<string> {
    const real = await followLinks(join(this.path, path));
    if (this.pathOf(real) === undefined) throw leavesSource(path);
    return real;
  }

  /** As `follow`, but gives a link at the end of the path itself: the name to create or remove. */
  async entry(path: string): Promise<string> {
    await this.follow(path);
    return join(await this.follow(dirname(path)), basename(path));
  }

  /** The path within the source of a real path, or undefined if it lies outside. */
  pathOf(real: string): string | undefined {
    const path = relative(this.path, real);
    const parts = path.split(sep);
    return parts[0] === ".." || isAbsolute(path) ? undefined : parts.join("/");
  }
}

async function followLinks(path: string): Promise<string> {
  return (await realpath(path).catch(ignoreMissing)) ?? join(await followLinks(dirname(path)), basename(path));
}

export function storedFile(path: string, stats: BigIntStats | undefined): StoredFile | undefined {
  if (!stats?.isFile()) return undefined;
  return {
    path,
    size: Number(stats.size),
    modifiedAt: Number(stats.mtimeMs),
    version: `${stats.size}-${stats.mtimeNs}`,
  };
}
