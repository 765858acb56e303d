import { directoryOf } from "../../domain/paths.js";
import type { StoredFile } from "../../domain/stored-file.js";
import { pipelined } from "../pipelined.js";
import type { ListOptions } from "../storage.js";
import { isSkipped } from "../walk.js";
import { type Keys, storedFile } from "./keys.js";
import type { ObjectStore, Page } from "./object-store.js";

const foldersAtOnce = 8;

/**
 * A flat listing needs the fewest requests, however many folders there are, but cannot leave one out. So a directory
 * is listed flat until a page ends inside a skipped folder, and only then folder by folder.
 */
export class Listing {
  constructor(
    private readonly store: ObjectStore,
    private readonly keys: Keys,
    private readonly options: ListOptions,
  ) {}

  async *filesIn(directory: string): AsyncIterable<StoredFile> {
    const flat = this.options.recursive ? await this.listFlat(directory) : undefined;
    yield* flat ?? this.listByFolder(directory);
  }

  private async listFlat(directory: string): Promise<StoredFile[] | undefined> {
    const isWanted = ({ path }: StoredFile): boolean => !isSkipped(directoryOf(path), this.options.skip, directory);
    const wanted: StoredFile[] = [];
    for await (const page of this.pages(directory, false)) {
      const files = this.filesOf(page);
      const last = files.at(-1);
      if (page.next && last && !isWanted(last)) return undefined;
      wanted.push(...files.filter(isWanted));
    }
    return wanted;
  }

  private async *listByFolder(directory: string): AsyncIterable<StoredFile> {
    for await (const page of this.pages(directory, true)) {
      yield* this.filesOf(page);
      if (!this.options.recursive) continue;
      const folders = page.folders
        .flatMap((prefix) => this.keys.pathOf(prefix.slice(0, -1)) ?? [])
        .filter((folder) => !this.options.skip?.(folder));
      const list = async (folder: string): Promise<Iterable<StoredFile> | AsyncIterable<StoredFile>> =>
        (await this.listFlat(folder)) ?? this.listByFolder(folder);
      for await (const files of pipelined(folders, foldersAtOnce, list)) yield* files;
    }
  }

  private async *pages(directory: string, oneLevel: boolean): AsyncIterable<Page> {
    let token: string | undefined;
    do {
      const page = await this.store.page({ prefix: this.keys.prefixOf(directory), oneLevel, token });
      yield page;
      token = page.next;
    } while (token);
  }

  private filesOf(page: Page): StoredFile[] {
    return page.objects.flatMap((object) => {
      const path = this.keys.pathOf(object.key);
      return path === undefined ? [] : storedFile(path, object);
    });
  }
}
