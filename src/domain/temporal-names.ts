import type { Attempt } from "./delivery.js";

export const searchAttributeNames = { processType: "LadingProcessType", state: "LadingState" } as const;

/** Both only make the workflow look again, since Postgres and the source hold the truth. */
export const signalNames = { arrived: "arrived", wake: "wake" } as const;

/** Large files have a task queue of their own, so that they are shared among workers and starve nothing. */
export function chunkQueueOf(taskQueue: string): string {
  return `${taskQueue}-chunks`;
}

/** The first argument of every activity. */
export interface Patience {
  /** For how many milliseconds an outage is retried. */
  retryFor: number;
}

/** What a transfer's workflow is given. */
export interface Joining extends Patience {
  id: string;
  /** Its name under `transfers` in the settings. */
  name: string;
  /** Its target, ready for a summary. */
  subject: string;
}

export interface Ingestion extends Attempt, Patience {
  processType: string;
  /** The hold that has been posted, so that it is posted once however long it lasts. */
  notifiedOf?: string;
}
