/** A record's position is one number that sorts in manifest order: its file's index, then its record number. */
export const positionsPerFile = 100_000_000_000;

export function positionOf(fileIndex: number, record: number): number {
  return fileIndex * positionsPerFile + record;
}

/** A record that cannot be stored as it was sent. */
export interface Reject {
  /** Counts the file's data records from 1. */
  record: number;
  /** The physical line on which the record starts; null where the format has no lines. */
  line: number | null;
  column: string | null;
  /** Completes "The column ...", or "The record ...". It never quotes a value, since it reaches messages and logs. */
  reason: string;
  /** The record as it was sent. */
  text: string;
}
