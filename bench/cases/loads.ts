import { equal } from "node:assert/strict";
import { pgloader, psqlAppend, psqlPurge, psqlUpsert } from "../baseline.js";
import type { Case } from "../case.js";
import { batchOf, writeBatch, type Batch } from "../files.js";
import { report } from "../report.js";

/** A table's life, by Lading and by psql side by side. After each step the two tables must be equal. */
export const upserts: Case = async ({ rig, shape, records }) => {
  const [ours, theirs] = [await rig.table(shape), await rig.table(shape)];
  const expectEqualTables = async (): Promise<void> => equal(await rig.checksum(ours), await rig.checksum(theirs));
  // Of each 20 records of the refresh, one has changed and one is new.
  const refreshed = (index: number): number => (index % 20 === 1 ? records + index : index);
  const steps: Record<string, Batch> = {
    "First load": batchOf(shape, records),
    "Nightly refresh": {
      shape,
      count: records,
      record: (index) => shape.record(refreshed(index), index % 20 === 0 ? 1 : 0),
    },
    "Every record changed": batchOf(shape, records, 2),
  };
  // Whoever went first would otherwise pay for the server's first use of its memory.
  await rig.firstLoad(shape, writeBatch(rig.data, batchOf(shape, records)));
  for (const [name, batch] of Object.entries(steps)) {
    const files = writeBatch(rig.data, batch);
    // Free space that one contender's way has left behind would speed up its next updates.
    await rig.sql.query(`vacuum full ${ours}, ${theirs}`);
    report(name, await rig.run(ours, files), "psql", await psqlUpsert(rig, shape, theirs, files));
    await expectEqualTables();
  }

  const keys = { ...shape, columns: shape.columns.slice(0, 1) };
  const tenth = writeBatch(rig.data, {
    shape: keys,
    count: records / 10,
    record: (index) => shape.record(index * 10, 0).slice(0, 1),
  });
  const startUp = (await rig.firstLoad(shape, writeBatch(rig.data, batchOf(shape, 1), { parts: 1 }))).time;
  await rig.sql.query(`vacuum full ${ours}, ${theirs}`);
  const purge = await rig.run(`${ours}_purge`, tenth);
  report("Purge of 10%, less start-up", purge - startUp, "psql", await psqlPurge(rig, shape, theirs, tenth));
  await expectEqualTables();

  const few = writeBatch(rig.data, batchOf(shape, 1_000, 3), { parts: 1 });
  report(
    "1,000 records into the full table",
    await rig.run(ours, few),
    "an empty table",
    (await rig.firstLoad(shape, few)).time,
  );
  report(
    "Start-up: one record",
    startUp,
    "psql",
    await psqlUpsert(rig, shape, theirs, writeBatch(rig.data, batchOf(shape, 2), { parts: 2 })),
  );
  await rig.sql.query(`drop table ${ours}, ${theirs}`);
};

export const append: Case = async ({ rig, shape, records }) => {
  const ours = await rig.table(shape, { action: "append" }, { keyed: false });
  const theirs = await rig.table(shape, {}, { keyed: false });
  const files = writeBatch(rig.data, batchOf(shape, records));
  report("Append", await rig.run(ours, files), "psql", await psqlAppend(rig, theirs, files));
  equal(await rig.checksum(ours), await rig.checksum(theirs));
  await rig.sql.query(`drop table ${ours}, ${theirs}`);
};

export const otherLoader: Case = async ({ rig, shape, records }) => {
  const files = writeBatch(rig.data, batchOf(shape, records));
  const theirs = await rig.table(shape);
  const time = await pgloader(rig, theirs, files);
  if (time === undefined) return console.error("pgloader is not installed.");
  const ours = await rig.firstLoad(shape, files);
  equal(ours.checksum, await rig.checksum(theirs));
  report("First load", ours.time, "pgloader", time);
  await rig.sql.query(`drop table ${theirs}`);
};
