import { sweep } from "../client/ending.js";
import type { Services } from "../client/services.js";
import { sweepTransfers } from "../client/transfers/workflows.js";
import { expireRejects } from "../postgres/rejects.js";
import { pause, persistently } from "./repeat.js";

const sweepEvery = 5_000;
const expireEvery = 60_000;

/** What no single workflow can see to: deliveries and transfers that have lost theirs, and rejects past `keepRejects`. */
export async function keepHouse(services: Services, signal: AbortSignal): Promise<void> {
  const attempt = persistently(services.log, { task: "housekeeping" });
  let expiredAt = 0;
  while (!signal.aborted) {
    await attempt(async () => {
      const { taskQueue, keepRejects } = await services.settings();
      if (Date.now() - expiredAt >= Math.min(expireEvery, keepRejects)) {
        await expireRejects(services.db, taskQueue, keepRejects);
        expiredAt = Date.now();
      }
      await sweep(services);
      await sweepTransfers(services);
    });
    await pause(sweepEvery, signal);
  }
}
