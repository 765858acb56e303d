import { join } from "node:path";
import type { Case } from "../case.js";
import { batchOf, writeBatch } from "../files.js";
import { report } from "../report.js";

/** What `copyTo` adds to a first load: a logged staging table, and then the copy itself. */
export const copies: Case = async ({ rig, shape, records }) => {
  const files = writeBatch(rig.data, batchOf(shape, records));
  const measure = async (feed: object): Promise<{ time: number; memory: number }> => {
    await rig.restartWorker();
    return { time: (await rig.firstLoad(shape, files, feed)).time, memory: rig.workerPeakMemory() };
  };
  const without = await measure({});
  for (const format of ["csv", "parquet"]) {
    const { time, memory } = await measure({
      copyTo: { url: join(rig.data, "lake"), format, subscriptionId: 1, payloadId: format },
    });
    report(`With a ${format} copy`, time, "without", without.time);
    report(`With a ${format} copy, the worker's peak memory`, memory, "without", without.memory, "MB");
  }
};
