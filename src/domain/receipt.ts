import type { CopyReceipt } from "./copy.js";
import type { Counts } from "./counts.js";
import type { State } from "./delivery.js";
import type { Problem } from "./errors.js";

export interface FileReceipt {
  name: string;
  size: number | null;
  declared: number | null;
  read: number;
  rejected: number;
}

/** A file that is not staged yet. */
export interface PendingFile {
  name: string;
  /** Why it cannot be read yet; null once it is being staged. */
  waitingFor: string | null;
  chunks: number;
  chunksStaged: number;
}

/** What became of a delivery. Times are ISO 8601. */
export interface Receipt {
  id: string;
  processType: string;
  manifest: string | null;
  workflowId: string;
  attempt: number;
  state: State;
  counts: Counts;
  removedRows: number;
  files: FileReceipt[];
  warnings: string[];
  error: Problem | null;

  source: string;
  /** Started by `lading check`, so that it changes nothing whatever its state. */
  checkOnly: boolean;
  tables: string[];
  pending: PendingFile[];
  /** When it fails if its files show no further progress. */
  deadline: string | null;
  /** The delivery that must end before this one publishes. */
  behind: string | null;
  /** The outage that it is retrying. */
  lastError: Problem | null;
  noticedAt: string;
  endedAt: string | null;
  /** When its files were released, its copies written and its staged rows dropped. */
  closedAt: string | null;
  copies: CopyReceipt[];
}

export interface RejectReceipt {
  file: string;
  record: number;
  line: number | null;
  column: string | null;
  reason: string;
  text: string;
}
