import { proxyActivities } from "@temporalio/workflow";

const { nothing } = proxyActivities<{ nothing(): Promise<void> }>({ startToCloseTimeout: "1m" });

/** What Temporal itself costs. */
export async function empty(): Promise<void> {
  for (let step = 0; step < 7; step++) await nothing();
}
