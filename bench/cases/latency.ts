import { randomUUID } from "node:crypto";
import { mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import { Client } from "@temporalio/client";
import { DefaultLogger, NativeConnection, Runtime, Worker } from "@temporalio/worker";
import type { Case } from "../case.js";
import { batchOf, writeBatch } from "../files.js";
import { median, report } from "../report.js";
import { seconds, type Rig } from "../rig.js";

async function until(rig: Rig, condition: string, tables: string[], every: number): Promise<void> {
  const query = `select from lading._deliveries where process_type = any($1) and ${condition}`;
  while ((await rig.sql.query(query, [tables])).rowCount! < tables.length) await setTimeout(every);
}

Runtime.install({ logger: new DefaultLogger("ERROR") });

async function emptyWorkflows(rig: Rig, atOnce: number): Promise<{ alone: number; together: number }> {
  const connection = await NativeConnection.connect({ address: rig.temporalAddress });
  const options = { connection, taskQueue: "empty", workflowsPath: resolve("bench/empty-workflow.ts") };
  const worker = await Worker.create({ ...options, activities: { nothing: async () => {} } });
  const { workflow } = new Client({ connection });
  const one = (): Promise<unknown> => workflow.execute("empty", { taskQueue: "empty", workflowId: randomUUID() });
  const result = await worker.runUntil(async () => {
    const times = [];
    for (let run = 0; run < 9; run++) times.push(await seconds(one));
    return { alone: median(times), together: await seconds(() => Promise.all(Array.from({ length: atOnce }, one))) };
  });
  await connection.close();
  return result;
}

/** Small deliveries through the listener, against workflows of seven empty activities. */
export const smallDeliveries: Case = async ({ rig, shape }) => {
  const atOnce = 200;
  const empty = await emptyWorkflows(rig, atOnce);
  const files = writeBatch(rig.data, batchOf(shape, 1_300), { parts: 2 });
  const tables = [];
  for (let count = 0; count < atOnce + 9; count++) tables.push(await rig.table(shape));
  const listener = await rig.startService("listen");

  const times = [];
  for (const table of tables.splice(0, 9)) {
    const folder = rig.drop(table, files, { tokens: false });
    await until(rig, "deadline is not null", [table], 20);
    await setTimeout(300);
    for (const { path } of files) writeFileSync(join(folder, `${basename(path)}.tok`), "");
    times.push(await seconds(() => until(rig, "state = 'published'", [table], 5)));
    await until(rig, "closed_at is not null", [table], 20);
  }
  report("1,300 records, last token to commit", median(times), "an empty workflow", empty.alone);

  const small = writeBatch(rig.data, batchOf(shape, 100), { parts: 1 });
  for (const table of tables) rig.drop(table, small, { under: "outbox" });
  renameSync(join(rig.folder, "outbox"), join(rig.folder, "inbox", tables[0]!));
  const together = await seconds(() => until(rig, "state = 'published' and closed_at is not null", tables, 100));
  report(`${atOnce} small deliveries at once`, together, "as many empty workflows", empty.together);
  listener.kill();
};

/** A listener's first poll, which has to look at everything. */
export const oldFiles: Case = async ({ rig, shape }) => {
  const firstPoll = async (): Promise<number> => {
    const table = await rig.table(shape);
    rig.drop(table, writeBatch(rig.data, batchOf(shape, 1), { parts: 1 }));
    const listener = await rig.startService("listen");
    const time = await seconds(() => until(rig, "closed_at is not null", [table], 10));
    listener.kill();
    return time;
  };
  const without = await firstPoll();
  const old = join(rig.folder, "inbox", "old");
  mkdirSync(old);
  for (let file = 0; file < 100_000; file++) writeFileSync(join(old, `${file}.csv`), "");
  report("A delivery among 100,000 old files", await firstPoll(), "among none", without);
  rmSync(old, { recursive: true });
};
