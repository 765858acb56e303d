import type { Patience } from "./temporal-names.js";

/** What a schedule or a person asks for. */
export interface PickupRequest extends Patience {
  pickup: string;
  /** The values of `${param.NAME}`. */
  params: Record<string, string>;
  /** For a lookback run: an ISO date or time, in the pickup's time zone unless it has an offset. */
  date?: string;
  /** Whether someone waits to read the name of every skipped file. */
  listsSkipped: boolean;
}

export interface PickupRun extends PickupRequest {
  runId: string;
  /** An ISO time. */
  scheduledAt: string;
}

export interface Skipped {
  name: string;
  /** A `deferred` file is one more than a delivery may have. */
  reason: "duplicate" | "unstable" | "deferred";
}

/** As much about a run as belongs in a workflow's history, however many files it met. */
export interface PickupInBrief {
  /** Null if there was nothing to take. */
  delivery: string | null;
  taken: number;
  skipped: Record<Skipped["reason"], number>;
}

export function pickupInBrief(delivery: string | null, taken: number, skipped: Skipped[]): PickupInBrief {
  const counts = { duplicate: 0, unstable: 0, deferred: 0 };
  for (const { reason } of skipped) counts[reason]++;
  return { delivery, taken, skipped: counts };
}
