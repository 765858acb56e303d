import type { ValueType } from "./column.js";
import type { CopyTo } from "./settings.js";

export const copyExtensions: Record<CopyTo["format"], string> = { csv: ".gz", parquet: ".SNAPPY.parquet" };

/** How a receipt's warning about its copy begins. */
export const incompleteCopy = "The copy is not complete";

/** One field of a copy. */
export interface CopyField {
  name: string;
  type: ValueType;
  /** The index of the table's column, or null for a field that no column fills. */
  column: number | null;
  /** Set where `purgeWhen` names the field: what it says in a record that purges. */
  whenPurging?: string;
  /** What a field without a column says in any other record, if NULL would not do. */
  whenLoading?: string;
}

/** A run of staged records that is small enough to hold in memory. Both positions belong to it. */
export interface Page {
  first: number;
  last: number;
  records: number;
}

/** One file in a lake, as it is decided before anything is written. */
export interface PlannedCopy {
  /** The index of the source file. */
  file: number;
  /** Counts the chunks of its stem from 0. */
  number: number;
  stem: string;
  name: string;
  format: CopyTo["format"];
  fields: CopyField[];
  pages: Page[];
}

export interface Digest {
  size: number;
  sha256: string;
}

/** One file in a lake, as a receipt shows it. */
export interface CopyReceipt {
  name: string;
  lake: string;
  /** The source file, as the sender named it. */
  file: string;
  /** Counts from 0, as its name does. */
  chunk: number;
  chunks: number;
  records: number;
  /** These are null until the chunk is in the lake. */
  size: number | null;
  sha256: string | null;
  writtenAt: string | null;
  /** The manifest that lists it. Null until the whole copy is in the lake. */
  manifest: string | null;
}
