import { temporal } from "@temporalio/proto";
import { afterAll, beforeAll, expect, test } from "vitest";
import { signalWorkflow } from "../../src/client/workflows.js";
import { Project } from "../support/project.js";
import { numbered } from "../support/sender.js";

let project: Project;
beforeAll(async () => void (project = await Project.create()));
afterAll(() => project.close());

const { History, HistoryEvent } = temporal.api.history.v1;

/** Checks every run of a workflow against Temporal's warning limits, and gives the number of runs. */
function expectModestHistory(workflowId: string) {
  return project.services.temporal.call(async ({ workflow }) => {
    await workflow.getHandle(workflowId).result();
    let runs = 0;
    for (let runId: string | undefined = ""; runId !== undefined; runs++) {
      const history = await workflow.getHandle(workflowId, runId).fetchHistory();
      expect(history.events!.length).toBeLessThan(10_240);
      expect(History.encode(history).finish().length).toBeLessThan(10 * 1024 * 1024);
      expect(Math.max(...history.events!.map((event) => HistoryEvent.encode(event).finish().length))).toBeLessThan(
        256 * 1024,
      );
      runId = history.events![0].workflowExecutionStartedEventAttributes!.continuedExecutionRunId || undefined;
    }
    return runs;
  });
}

test("a manifest of 10,000 files", { timeout: 300_000 }, async () => {
  const files = Object.fromEntries(Array.from({ length: 10_000 }, (_, id) => [`part-${id}.csv`, numbered(id, id)]));
  const receipt = await project.run(await project.table(), files, { directory: "many" });
  expect(receipt).toMatchObject({ state: "published", counts: { inserted: 10_000 } });
  expect(project.list("many")).toEqual([]);
  await expectModestHistory(receipt.workflowId);
});

test("one file of 20,000 blocks", async () => {
  const receipt = await project.run(await project.table(undefined, { blockSize: 1 }), numbered(1, 20_000));
  expect(receipt.counts).toMatchObject({ inserted: 20_000 });
  await expectModestHistory(receipt.workflowId);
});

test("a flood of signals makes the workflow start a fresh history, and it goes on", async () => {
  const id = await project.start(
    project.send(await project.table(), numbered(1, 1), { directory: "flood", tokens: false }),
  );
  const flood = async () => {
    for (let sent = 0; sent < 450; sent++)
      await signalWorkflow(project.services, { id, attempt: 1 }, "arrived", "nothing");
  };
  await Promise.all(Array.from({ length: 10 }, flood));
  project.write("flood/flood.csv.tok");
  expect((await project.follow(id)).state).toBe("published");
  expect(await expectModestHistory(id)).toBeGreaterThan(1);
});

test("200 deliveries at once stay within the worker's connections", { timeout: 300_000 }, async () => {
  const tables = [];
  for (let count = 0; count < 50; count++) tables.push(await project.table());
  for (const round of [1, 2, 3, 4]) for (const table of tables) project.send(table, numbered(round, round + 1));
  await project.startService("listen");

  let mostConnections = 0;
  const published = async () => {
    const [{ connections, count }] = await project.db.query(
      `select count(*)::int, (select count(*)::int from pg_stat_activity where datname = current_database()) as connections
       from lading._deliveries where state = 'published' and process_type = any($1)`,
      [tables],
    );
    mostConnections = Math.max(mostConnections, connections);
    return count;
  };
  await expect.poll(published, { timeout: 240_000, interval: 200 }).toBe(200);
  expect(mostConnections).toBeLessThan(36);
  for (const table of tables) expect(await project.rows(table)).toHaveLength(5);
});

test("a small delivery does not scan a large table", async () => {
  const table = await project.table();
  await project.db.query(`insert into ${table} select id, 'old' from generate_series(1, 1000000) id; analyze ${table}`);
  await project.run(table, numbered(999_501, 1_000_500));
  await project.run(`${table}_purge`, numbered(1, 1_000));

  const statistics = async () =>
    (await project.db.query("select * from pg_stat_user_tables where relname = $1", [table]))[0];
  await expect.poll(statistics).toMatchObject({ n_tup_upd: "500", n_tup_del: "1000" });
  const { seq_tup_read, idx_tup_fetch } = await statistics();
  expect(Number(seq_tup_read) + Number(idx_tup_fetch)).toBeLessThan(10_000);
});
