import { sweep } from "../client/ending.js";
import type { Services } from "../client/services.js";
import { sweepTransfers } from "../client/transfers/workflows.js";
import { abandonedCopies, setOwesCopy } from "../postgres/copies/owed.js";
import { addWarnings } from "../postgres/deliveries.js";
import { expireRejects } from "../postgres/rejects.js";
import { dropStaging } from "../postgres/staging.js";
import { pause, persistently } from "./repeat.js";

const sweepEvery = 5_000;
const expireEvery = 60_000;

async function expire({ db }: Services, taskQueue: string, keepFor: number): Promise<void> {
  await expireRejects(db, taskQueue, keepFor);
  for (const delivery of await abandonedCopies(db, taskQueue, keepFor)) {
    await dropStaging(db, delivery);
    await setOwesCopy(db, delivery, false);
    await addWarnings(db, delivery, ["The records for its copy have expired under keepRejects."]);
  }
}

/** What no single workflow can see to: deliveries and transfers that have lost theirs, and records past `keepRejects`. */
export async function keepHouse(services: Services, signal: AbortSignal): Promise<void> {
  const attempt = persistently(services.log, { task: "housekeeping" });
  let expiredAt = 0;
  while (!signal.aborted) {
    await attempt(async () => {
      const { taskQueue, keepRejects } = await services.settings();
      if (Date.now() - expiredAt >= Math.min(expireEvery, keepRejects)) {
        await expire(services, taskQueue, keepRejects);
        expiredAt = Date.now();
      }
      await sweep(services);
      await sweepTransfers(services);
    });
    await pause(sweepEvery, signal);
  }
}
