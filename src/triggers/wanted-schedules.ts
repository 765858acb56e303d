import { cronForTemporal } from "../client/cron.js";
import type { Expectation } from "../domain/expectation.js";
import type { PickupRequest } from "../domain/pickup-run.js";
import type { Settings } from "../domain/settings.js";
import { nameInSummary } from "../domain/text.js";

export interface WantedSchedule {
  id: string;
  spec: { cronExpressions: string[]; timezone: string };
  workflowType: "pickup" | "expectDelivery";
  input: PickupRequest | Expectation;
  summary: string;
}

/** One for each pickup with a `schedule`, and one for each feed with `expect`. */
export function wantedSchedules({ taskQueue, pickups, feeds }: Settings): WantedSchedule[] {
  const wanted: WantedSchedule[] = [];
  for (const { name, schedule, timeZone, feed } of pickups.values()) {
    if (!schedule) continue;
    wanted.push({
      id: `${taskQueue}:pickup:${name}`,
      spec: { cronExpressions: cronForTemporal(schedule), timezone: timeZone },
      workflowType: "pickup",
      input: { pickup: name, params: {}, listsSkipped: false, retryFor: feeds.get(feed)!.retryFor },
      summary: `Pick up ${nameInSummary(name)}`,
    });
  }
  for (const { name, expect, timeZone, retryFor } of feeds.values()) {
    if (!expect) continue;
    wanted.push({
      id: `${taskQueue}:expect:${name}`,
      spec: { cronExpressions: cronForTemporal(expect.schedule), timezone: timeZone },
      workflowType: "expectDelivery",
      input: { feed: name, ...expect, timeZone, retryFor },
      summary: `Expect ${nameInSummary(name)}`,
    });
  }
  return wanted;
}
