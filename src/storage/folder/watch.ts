import { type FSWatcher, watch } from "node:fs";
import { lstat, readdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { isInside } from "../../domain/paths.js";
import type { ListOptions } from "../storage.js";
import { childOf } from "../walk.js";

/** Events within this many ms of the first become one call. */
const gatherFor = 15;
const lookForRootEvery = 1000;

/**
 * File events for a tree, with one watch per folder: on Linux, Node's own `recursive` puts one on every file. Polling
 * finds whatever this misses, so a folder that cannot be watched is left out without a word.
 */
export class FolderWatch {
  private readonly watchers = new Map<string, FSWatcher>();
  private readonly rootTimer = setInterval(() => void this.add(""), lookForRootEvery);
  private gathering?: NodeJS.Timeout;
  private closed = false;

  constructor(
    private readonly root: string,
    private readonly onChange: () => void,
    private readonly skip: ListOptions["skip"],
  ) {
    void this.add("");
  }

  close(): void {
    this.closed = true;
    clearInterval(this.rootTimer);
    clearTimeout(this.gathering);
    this.drop("");
  }

  private async add(directory: string): Promise<void> {
    if (this.closed || this.watchers.has(directory) || (directory !== "" && this.skip?.(directory))) return;
    const absolute = join(this.root, directory);
    try {
      const watcher = watch(absolute, (event, name) => this.onEvent(directory, event, name));
      watcher.on("error", () => this.drop(directory));
      this.watchers.set(directory, watcher);
      const entries = await readdir(absolute, { withFileTypes: true });
      // Files may have landed before the watch began.
      if (entries.length > 0) this.report();
      for (const entry of entries) if (entry.isDirectory()) await this.add(childOf(directory, entry.name));
    } catch {
      this.drop(directory);
    }
  }

  private drop(directory: string): void {
    if (!this.watchers.has(directory)) return;
    for (const [path, watcher] of this.watchers) {
      if (!isInside(directory, path)) continue;
      watcher.close();
      this.watchers.delete(path);
    }
  }

  private onEvent(directory: string, event: string, name: string | null): void {
    this.report();
    if (event !== "rename" || name === null) return;
    // A watched folder reports its own removal under its own name. Only the root has no parent to report it as well.
    if (directory === "" && name === basename(this.root)) {
      this.drop("");
      void this.add("");
    } else {
      void this.renew(childOf(directory, name));
    }
  }

  /** Something came or went at this path. A folder there may be a new one under an old name. */
  private async renew(path: string): Promise<void> {
    this.drop(path);
    const stats = await lstat(join(this.root, path)).catch(() => undefined);
    if (stats?.isDirectory()) await this.add(path);
  }

  private report(): void {
    if (this.closed) return;
    this.gathering ??= setTimeout(() => {
      this.gathering = undefined;
      this.onChange();
    }, gatherFor);
  }
}
