import { equal } from "node:assert/strict";
import type { Case } from "../case.js";
import { batchOf, writeBatch, writers } from "../files.js";
import { report } from "../report.js";

const feedFor: Record<string, object> = { Cp1252: { encoding: "Cp1252" }, semicolons: { dateFormat: "dd/MM/yyyy" } };

/** The same records in other forms, each against four plain CSV files. All must give the same table. */
export const formats: Case = async ({ rig, shape, records }) => {
  const batch = batchOf(shape, records);
  const plainFiles = writeBatch(rig.data, batch);
  await rig.firstLoad(shape, plainFiles);
  const plain = await rig.firstLoad(shape, plainFiles);
  const compare = async (name: string, options: Parameters<typeof writeBatch>[2]): Promise<void> => {
    const { time, checksum } = await rig.firstLoad(shape, writeBatch(rig.data, batch, options), feedFor[name]);
    equal(checksum, plain.checksum);
    report(name, time, "plain CSV", plain.time);
  };
  await compare("One large file", { parts: 1 });
  for (const [name, writer] of Object.entries(writers)) if (name !== "csv") await compare(name, { writer });

  const amount = shape.columns.findIndex(([, type]) => type.startsWith("numeric"));
  const spoiled = (value: string) =>
    writeBatch(rig.data, {
      ...batch,
      record: (index) => (index % 100 ? batch.record(index) : batch.record(index).with(amount, value)),
    });
  const feed = { maxRejects: "2%" };
  report("1% unreadable", (await rig.firstLoad(shape, spoiled("1.005"), feed)).time, "plain CSV", plain.time);
  const checked = {
    ...shape,
    columns: shape.columns.with(amount, [
      shape.columns[amount]![0],
      `numeric(12,2) check (${shape.columns[amount]![0]} >= 0)`,
    ]),
  };
  report("1% break a CHECK", (await rig.firstLoad(checked, spoiled("-1.00"), feed)).time, "plain CSV", plain.time);
};

export const manyFiles: Case = async ({ rig, shape }) => {
  const inFiles = async (parts: number): Promise<number> =>
    (await rig.firstLoad(shape, writeBatch(rig.data, batchOf(shape, parts * 10), { parts }))).time;
  report("10,000 files of 10 records", await inFiles(10_000), "1,000 such files", await inFiles(1_000));
};

export const growth: Case = async ({ rig, shape, records }) => {
  const measure = async (count: number): Promise<{ time: number; memory: number }> => {
    const files = writeBatch(rig.data, batchOf(shape, count));
    await rig.restartWorker();
    return { time: (await rig.firstLoad(shape, files)).time, memory: rig.workerPeakMemory() };
  };
  const [small, large] = [await measure(records / 2), await measure(records * 5)];
  const name = `${(records * 5).toLocaleString("en")} records`;
  report(name, large.time, "a tenth of them", small.time);
  report(`${name}, the worker's peak memory`, large.memory, "a tenth of them", small.memory, "MB");
};
