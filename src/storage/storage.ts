import type { ByteRange, StoredFile } from "../domain/stored-file.js";
import type { BufferPool } from "./buffer-pool.js";

export interface ListOptions {
  recursive: boolean;
  /** Folders that are not worth the requests, such as the archive. */
  skip?: (directory: string) => boolean;
}

export type Bytes = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** What became of a move or a removal. Only `done` has touched anything. */
export type Disposal = "done" | "gone" | "changed" | "occupied";

/**
 * A place that holds files. Paths are those of `domain/paths`. Every method fails with a LadingError: `unreachable`
 * for an outage, `access-denied`, or `unsafe-path` for a link that leads out.
 */
export interface Storage {
  /** The files in a directory, in any order, with the versions that `stat` gives. A missing directory has none. */
  list(directory: string, options: ListOptions): AsyncIterable<StoredFile>;
  stat(path: string): Promise<StoredFile | undefined>;
  /**
   * Fails with `file-changed`, at the latest in place of its end, unless every byte came from this version.
   *
   * @param pool Used only by a kind whose `write` is done with each buffer when it asks for the next.
   */
  read(file: StoredFile, range?: ByteRange, pool?: BufferPool): AsyncIterable<Buffer>;
  /** Nobody sees the file until it is whole. Gives undefined if the path is taken and may not be overwritten. */
  write(path: string, bytes: Bytes, options: { overwrite: boolean }): Promise<StoredFile | undefined>;
  /** Moves this version only. Repeating a move that a crash interrupted finishes it. */
  move(file: StoredFile, to: string, options: { overwrite: boolean }): Promise<Disposal>;
  /** Removes this version only. */
  remove(file: StoredFile): Promise<Disposal>;
  /** Where the kind has file events: calls back soon after a change, until the returned function is called. */
  watch?(onChange: () => void, options: Pick<ListOptions, "skip">): () => void;
  close(): Promise<void>;
}
