import type { Column } from "../domain/column.js";
import type { Feed } from "../domain/feed.js";
import type { Reject } from "../domain/position.js";
import type { Decryption } from "../domain/settings.js";
import type { ByteRange } from "../domain/stored-file.js";
import type { BufferPool } from "../storage/buffer-pool.js";

/** One version of a data file, wherever it lies. */
export interface DataFile {
  name: string;
  size: number;
  /** @param pool Only for a reader that gets the parts themselves, and so knows when it is done with each. */
  read(range?: ByteRange, pool?: BufferPool): AsyncIterable<Buffer>;
}

/** All that reading a file depends on, besides its bytes. */
export interface Reading {
  feed: Feed;
  /** Every column of the table, in order. Blocks refer to them by index. */
  columns: Column[];
  /** The columns that identify a record; none for a table without a key. */
  key: string[];
  fileIndex: number;
  /** The sender's record count, which bounds how far a compressed file may run. */
  declared: number | null;
  decrypt?: Decryption;
}

/** A run of blocks that can be read without the rest of the file. Plain JSON, and opaque to staging. */
export type Chunk = object;

export interface FilePlan {
  /** Of the file as transferred, in hex. */
  sha256: string;
  chunks: Chunk[];
}

/**
 * Whole records as input for COPY in text format and UTF-8. Each line has these fields:
 *
 * 1. the record's position (`domain/position`)
 * 2. its line, or NULL
 * 3. `t` if it purges its key, or NULL
 * 4. a bit for each column of the table, 1 where the record lacks it; NULL if it lacks none, or purges
 * 5. a value for each of `columns`, which COPY is sure to accept and to store unchanged
 *
 * A generated column counts neither as present nor as lacking.
 */
export interface Block {
  columns: number[];
  copy: Uint8Array;
  /** The lines in `copy`. */
  accepted: number;
  /** How many of them purge. */
  purges: number;
  /** One for each record that is not in `copy`. */
  rejects: Reject[];
  /** The columns that at least one loading record has, and those that at least one lacks. */
  present: number[];
  lacking: number[];
  /** For the receipt, without values. The same text may come from many blocks. */
  warnings: string[];
}
