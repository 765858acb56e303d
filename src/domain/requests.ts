// What callers hand to the client, and what they get back.
import type { Skipped } from "./pickup-run.js";
import type { Receipt } from "./receipt.js";
import type { PieceProperties } from "./transfer.js";

export interface StartOptions {
  /** Takes paths as relative to this source. */
  source?: string;
  /** Stops before the publish, and changes nothing. */
  checkOnly?: boolean;
  /** The date that the data is about, which names its copies. The default is now. */
  startDate?: Date;
}

export interface Started {
  id: string;
  /** False if this arrival had been noticed before, and nothing was started. */
  isNew: boolean;
}

export interface FollowOptions {
  onProgress?: (receipt: Receipt) => void;
  /** Stops following. The delivery goes on. */
  signal?: AbortSignal;
}

export interface PickupOptions {
  /** The values of `${param.NAME}`. */
  params?: Record<string, string>;
  /** Runs as if on this ISO date or time. */
  date?: string;
}

export interface PickedUp {
  /** The ID of the delivery that it started, or null if there was nothing to take. */
  delivery: string | null;
  skipped: Skipped[];
}

type Needed = "TransferId" | "SourceName" | "PieceNumber" | "TotalPieces" | "StartTime";

type Part = Uint8Array | string;

/** Bytes, or text that is written as UTF-8, whole or as a stream. */
export type PieceBody = Part | AsyncIterable<Part> | Iterable<Part>;

export interface PieceToPut {
  /** A name under `transfers` in the settings. It may be left out where there is only one. */
  transfer?: string;
  properties: Pick<PieceProperties, Needed> & Partial<PieceProperties>;
  body: PieceBody;
}
