import { lstat, rm, stat, utimes } from "node:fs/promises";
import { join } from "node:path";
import { hasCode } from "../../domain/errors.js";
import type { ByteRange, StoredFile } from "../../domain/stored-file.js";
import type { BufferPool } from "../buffer-pool.js";
import { codeOf, fileChanged } from "../failures.js";
import { rangeWithin } from "../ranges.js";
import type { Root } from "../root.js";
import type { Bytes, Disposal, ListOptions, Storage } from "../storage.js";
import { haveSameBytes, obstacleTo } from "../versions.js";
import { walk } from "../walk.js";
import { entriesOf } from "./entries.js";
import { translate } from "./errors.js";
import { fileAt, findRoot, storedFile } from "./files.js";
import { hardLink, place, withTemporary, writeToDisk } from "./place.js";
import { readVersion } from "./read.js";
import { FolderWatch } from "./watch.js";

export class FolderStorage implements Storage {
  private readonly watches = new Set<FolderWatch>();

  constructor(private readonly folder: string) {}

  list(directory: string, options: ListOptions): AsyncIterable<StoredFile> {
    return this.streaming(directory, async (root) => {
      const realPath = root.pathOf(await root.follow(directory)) ?? directory;
      return walk({ path: directory, realPath }, (folder) => entriesOf(root, folder), options);
    });
  }

  stat(path: string): Promise<StoredFile | undefined> {
    return this.attempt(path, async (root) => fileAt(await root.follow(path), path));
  }

  read(file: StoredFile, range?: ByteRange, pool?: BufferPool): AsyncIterable<Buffer> {
    return this.streaming(file.path, async (root) =>
      readVersion(await root.follow(file.path), file, rangeWithin(file, range), pool),
    );
  }

  write(path: string, bytes: Bytes, { overwrite }: { overwrite: boolean }): Promise<StoredFile | undefined> {
    return this.attempt(path, async (root) => {
      const target = await root.entry(path);
      return withTemporary(target, async (temporary) => {
        await writeToDisk(temporary, bytes);
        const written = await fileAt(temporary, path);
        return (await place(temporary, target, overwrite)) ? written : undefined;
      });
    });
  }

  move(file: StoredFile, to: string, { overwrite }: { overwrite: boolean }): Promise<Disposal> {
    return this.attempt(file.path, async (root) => {
      const [origin, target] = [await root.entry(file.path), await root.entry(to)];
      const obstacle = obstacleTo(file, await this.stat(file.path));
      if (obstacle) return obstacle;
      if (origin === target) return "occupied";
      try {
        const placed = await withTemporary(target, async (temporary) => {
          await this.duplicate(file, await root.follow(file.path), temporary);
          return place(temporary, target, overwrite);
        });
        if (!placed && !(await this.isCopy(file, to, target))) return "occupied";
      } catch (error) {
        if (!hasCode(error, "file-changed") && codeOf(error) !== "ENOENT") throw error;
        const lateObstacle = obstacleTo(file, await this.stat(file.path));
        if (!lateObstacle) throw error;
        return lateObstacle;
      }
      await this.remove(file);
      return "done";
    });
  }

  remove(file: StoredFile): Promise<Disposal> {
    return this.attempt(file.path, async (root) => {
      const entry = await root.entry(file.path);
      const obstacle = obstacleTo(file, await fileAt(entry, file.path));
      if (!obstacle) await rm(entry, { force: true });
      return obstacle ?? "done";
    });
  }

  watch(onChange: () => void, { skip }: Pick<ListOptions, "skip">): () => void {
    const watch = new FolderWatch(this.folder, onChange, skip);
    this.watches.add(watch);
    return () => {
      watch.close();
      this.watches.delete(watch);
    };
  }

  close(): Promise<void> {
    for (const watch of this.watches) watch.close();
    this.watches.clear();
    return Promise.resolve();
  }

  /** Gives this version a second name: a hard link where there can be one, and a copy elsewhere. */
  private async duplicate(file: StoredFile, realPath: string, name: string): Promise<void> {
    if ((await hardLink(realPath, name)) === "linked") {
      if (obstacleTo(file, await fileAt(name, file.path))) throw fileChanged(file.path);
      return;
    }
    const { mode, atimeMs, mtimeMs } = await stat(realPath);
    await writeToDisk(name, this.read(file), mode & 0o777);
    await utimes(name, atimeMs / 1000, mtimeMs / 1000);
  }

  /** Whether the target is what an interrupted move of this version left. A copy's time is exact only to about 1 ms. */
  private async isCopy(file: StoredFile, to: string, target: string): Promise<boolean> {
    const copy = storedFile(to, await lstat(target, { bigint: true }));
    return !!copy && Math.abs(copy.modifiedAt - file.modifiedAt) <= 1 && haveSameBytes(this, file, copy);
  }

  private async attempt<T>(path: string, operation: (root: Root) => Promise<T>): Promise<T> {
    try {
      return await operation(await findRoot(this.folder));
    } catch (error) {
      throw translate(error, join(this.folder, path));
    }
  }

  private async *streaming<T>(path: string, open: (root: Root) => Promise<AsyncIterable<T>>): AsyncIterable<T> {
    try {
      yield* await this.attempt(path, open);
    } catch (error) {
      throw translate(error, join(this.folder, path));
    }
  }
}
