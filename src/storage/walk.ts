import { directoryOf } from "../domain/paths.js";
import type { StoredFile } from "../domain/stored-file.js";
import type { ListOptions } from "./storage.js";

/** A folder by the path that led to it, and by its path with every link followed. Both lie within the source. */
export interface Folder {
  path: string;
  realPath: string;
}

export type Entry = { file: StoredFile } | { folder: Folder; linked: boolean };

/** A source that is a whole volume has this folder, which only root may read. */
const lostAndFound = "lost+found";

/**
 * The files under a folder, for the kinds that have links. Each folder is entered once, under its own name where that
 * can be reached, so that links neither loop, nor show a delivery twice, nor lead into a skipped folder.
 */
export async function* walk(
  start: Folder,
  entriesOf: (folder: Folder) => AsyncIterable<Entry>,
  { recursive, skip }: ListOptions,
): AsyncIterable<StoredFile> {
  const isWanted = ({ path, realPath }: Folder): boolean =>
    recursive && realPath !== lostAndFound && !skip?.(path) && !isSkipped(realPath, skip, start.realPath);
  const entered = new Set<string>();
  const plain = [start];
  const linked: Folder[] = [];
  for (let folder; (folder = plain.pop() ?? linked.pop());) {
    if (entered.has(folder.realPath)) continue;
    entered.add(folder.realPath);
    for await (const entry of entriesOf(folder)) {
      if ("file" in entry) yield entry.file;
      else if (isWanted(entry.folder)) (entry.linked ? linked : plain).push(entry.folder);
    }
  }
}

/** Whether a directory is, or lies inside, a skipped folder below the one that is being listed. */
export function isSkipped(directory: string, skip: ListOptions["skip"], listed: string): boolean {
  if (!skip || directory === listed || directory === "") return false;
  return skip(directory) || isSkipped(directoryOf(directory), skip, listed);
}

export function childOf(directory: string, name: string): string {
  return directory === "" ? name : `${directory}/${name}`;
}
