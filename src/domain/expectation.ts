import type { Patience } from "./temporal-names.js";

/** A feed's `expect`, as its Temporal Schedule hands it to each run. */
export interface Expectation extends Patience {
  feed: string;
  schedule: string;
  timeZone: string;
  within: number;
}
