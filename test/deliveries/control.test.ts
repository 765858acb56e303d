import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import pg from "pg";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Project } from "../support/project.js";
import { manifestXml, numbered } from "../support/sender.js";

let project: Project;
const posted: { event: string; id: string; text: string }[] = [];
const answers: number[] = [];
const receiver = createServer(async (request, response) => {
  const body = JSON.parse(await text(request));
  response.statusCode = answers.shift() ?? 200;
  if (response.statusCode === 200) posted.push(body);
  response.end();
});

beforeAll(async () => {
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  project = await Project.create({ settings: { notify: `http://127.0.0.1:${receiver.address().port}/secret-path` } });
});
afterAll(async () => {
  receiver.close();
  await project.close();
});

const workflow = (id: string) => project.services.temporal.call(async (client) => client.workflow.getHandle(id));
const statusOfWorkflow = async (id: string) => (await (await workflow(id)).describe()).status.name;

/** One file staged, and one without its token. */
async function halfStaged(table: string, directory: string) {
  const manifest = project.send(
    table,
    { "a.csv": numbered(1, 1), "b.csv": numbered(2, 2) },
    { directory, tokens: false },
  );
  project.write(`${directory}/a.csv.tok`);
  const id = await project.start(manifest);
  await project.until(id, { state: "waiting", counts: { read: 1 }, deadline: expect.any(String) });
  return id;
}

async function inOpenTransaction(statement: string) {
  const application = new pg.Client(project.db.url);
  await application.connect();
  await application.query(`begin; ${statement}`);
  return async () => (await application.query("commit"), application.end());
}

const publishIsBlocked = () =>
  expect
    .poll(() =>
      project.db.query("select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'"),
    )
    .toHaveLength(1);

test("cancel leaves no staged rows, and cannot undo a publish", async () => {
  const table = await project.table();
  const id = await halfStaged(table, "cancel");
  expect(await project.lading("cancel", id, "--json")).toMatchObject({ status: 0, json: { state: "cancelled" } });
  expect(await project.stagingTables()).toEqual([]);
  await expect.poll(() => statusOfWorkflow(id)).toBe("CANCELLED");
  expect((await project.lading("cancel", (await project.run(table, numbered(1, 1))).id)).status).toBe(2);
});

test("a publish blocks no reader, and can be cancelled until it commits", async () => {
  const table = await project.table();
  await project.run(table, numbered(1, 2));
  const commit = await inOpenTransaction(`select from ${table} where id = 2 for update`);
  const id = await project.start(project.send(table, numbered(1, 3, "new")));
  await publishIsBlocked();
  expect(await project.rows(table)).toEqual(["1,a", "2,a"]);
  expect((await project.lading("cancel", id)).status).toBe(0);
  await commit();
  await expect.poll(() => statusOfWorkflow(id)).toBe("CANCELLED");
  expect(await project.rows(table)).toEqual(["1,a", "2,a"]);
});

test("when the application writes the same rows meanwhile, the counts are those of what really happened", async () => {
  const table = await project.table("id integer primary key, v text, at integer", { version: "at" });
  await project.run(table, "id,v,at\n1,a,1\n2,a,1\n");
  const commit = await inOpenTransaction(
    `update ${table} set v = 'app', at = 9 where id = 1; delete from ${table} where id = 2; insert into ${table} values (3, 'app', 1)`,
  );
  const id = await project.start(project.send(table, "id,v,at\n1,b,2\n2,b,2\n3,b,2\n"));
  await publishIsBlocked();
  await commit();
  expect((await project.follow(id)).counts).toMatchObject({ superseded: 1, inserted: 1, updated: 1, rejected: 0 });
  expect(await project.rows(table)).toEqual(["1,app,9", "2,b,2", "3,b,2"]);
});

test("staged rows that vanish, as in a crash of Postgres, are staged again", async () => {
  const table = await project.table();
  const id = await halfStaged(table, "vanish");
  for (const staging of await project.stagingTables()) await project.db.query(`truncate lading.${staging}`);
  project.write("vanish/b.csv.tok");
  expect(await project.follow(id)).toMatchObject({ state: "published", counts: { read: 2, inserted: 2 } });
});

test("values that were checked against other columns are not published", async () => {
  const table = await project.table();
  const id = await halfStaged(table, "altered");
  await project.db.query(`alter table ${table} alter v type varchar(1)`);
  project.write("altered/b.csv.tok");
  expect((await project.follow(id)).error).toMatchObject({ message: expect.stringContaining("changed after staging") });
});

test("extend moves the deadline", async () => {
  const id = await halfStaged(await project.table(), "extend");
  const before = await project.receipt(id);
  const { json } = await project.lading("extend", id, "2h", "--json");
  expect(Date.parse(json.deadline) - Date.parse(before.deadline!)).toBe(7_200_000);
  await project.lading("cancel", id);
});

test("a terminated workflow blocks nobody, and its replay needs no history", async () => {
  const table = await project.table();
  const id = await halfStaged(table, "terminated");
  const next = await project.start(project.send(await project.table(), numbered(1, 1)));
  const behind = await project.start(project.send(`${table}_purge`, "id\n9\n"));
  await project.until(behind, { state: "queued", behind: id });
  await (await workflow(id)).terminate();
  await project.until(id, { state: "failed", error: { code: "workflow-lost" } });
  for (const other of [next, behind]) expect((await project.follow(other)).state).toBe("published");
  expect(await project.stagingTables()).toEqual([]);

  await expect.poll(() => statusOfWorkflow(id)).toBe("FAILED");
  await project.services.temporal.call((client) =>
    client.workflowService.deleteWorkflowExecution({ namespace: "default", workflowExecution: { workflowId: id } }),
  );
  project.write("terminated/b.csv.tok");
  expect((await project.lading("replay", id, "--json")).json).toMatchObject({ state: "published", attempt: 2 });
});

test("a workflow that is reset publishes nothing twice", async () => {
  const table = await project.table("id integer, v text", { action: "append" });
  const receipt = await project.run(table, numbered(1, 2));
  const handle = await workflow(receipt.id);
  await handle.result();
  const { runId } = await handle.describe();
  const { events } = await handle.fetchHistory();
  for (const { eventId } of events!.filter((event) => event.workflowTaskCompletedEventAttributes).slice(0, -1)) {
    await project.services.temporal.call((client) =>
      client.workflowService.resetWorkflowExecution({
        namespace: "default",
        workflowExecution: { workflowId: receipt.id, runId },
        workflowTaskFinishEventId: eventId,
        requestId: crypto.randomUUID(),
      }),
    );
    expect(await handle.result()).toMatchObject({ state: "published" });
  }
  expect(await project.rows(table)).toHaveLength(2);
  expect(await project.receipt(receipt.id)).toEqual(receipt);
});

test("replay --failed goes oldest first, and keeps to its feed", async () => {
  const table = await project.table();
  const other = await project.table();
  const failed = [];
  for (const [feed, value] of [
    [table, "old"],
    [other, "x"],
    [table, "new"],
  ])
    failed.push(await project.run(feed, `id,v,extra\n1,${value},x\n`));
  project.setFeeds({ [table]: { table, otherFields: "ignore" } });
  expect((await project.lading("replay", "--failed", "--feed", table, "--since", "2999-01-01", "--json")).json).toEqual(
    [],
  );
  const { status, json } = await project.lading("replay", "--failed", "--feed", table, "--since", "1h", "--json");
  expect(status).toBe(0);
  expect(json).toMatchObject([
    { id: failed[0].id, state: "published" },
    { id: failed[2].id, state: "published" },
  ]);
  expect(await project.rows(table)).toEqual(["1,new"]);
});

test("check shows counts and rejects, and changes nothing", async () => {
  const table = await project.table("id serial primary key, v text check (v <> 'bad')", { maxRejects: 1 });
  const manifest = project.send(table, "id,v\n1,a\n2,bad\n", { directory: "check" });
  const checked = await project.lading("check", manifest, "--json");
  expect(checked).toMatchObject({ status: 0, json: { state: "checked", counts: { inserted: 1, rejected: 1 } } });
  expect(await project.rows(table)).toEqual([]);
  expect((await project.lading("run", manifest, "--json")).json).toMatchObject({
    state: "published",
    counts: checked.json.counts,
  });
});

test("a check is never said to be publishing", async () => {
  const table = await project.table();
  const id = await project.start(
    project.send(table, { "a.csv": "id,v\n1,a\n" }, { directory: "slow", tokens: false }),
    {
      checkOnly: true,
    },
  );
  await project.until(id, { checkOnly: true, tables: [`public.${table}`] });
  const application = new pg.Client(project.db.url);
  await application.connect();
  await application.query(`begin; lock table ${table}`);
  project.write("slow/a.csv.tok");
  const watcher = project.spawn("status", id, "--wait");
  await expect.poll(() => watcher.stderr).toContain(`${id} is being checked: 1 of 1 record read`);
  await application.end();
  expect(await watcher.exited).toBe(0);
  expect(watcher.stderr + watcher.stdout).not.toContain("publishing");
});

test("rejects print as CSV that no spreadsheet runs, and as JSON", async () => {
  const { id } = await project.run(await project.table(), { "a.csv": "id,v\n=1+1,a\n" });
  expect((await project.lading("rejects", id)).stdout).toMatch(
    /file,record,line,column,reason,text\na\.csv,1,2,id,.*,"'=1\+1,a"\n$/,
  );
  expect((await project.lading("rejects", id, "--json")).json).toEqual([
    { file: "a.csv", record: 1, line: 2, column: "id", reason: expect.any(String), text: "=1+1,a" },
  ]);
});

test("files outside any source load without a manifest, and stay where they are", async () => {
  const table = await project.table();
  writeFileSync(join(project.folder, "loose.csv"), numbered(1, 2));
  const { json } = await project.lading("run", "loose.csv", "--feed", table, "--json");
  expect(json).toMatchObject({ state: "published", manifest: null, counts: { declared: null, inserted: 2 } });
  expect(existsSync(join(project.folder, "loose.csv"))).toBe(true);
});

test("a manifest that `lading manifest` wrote loads", async () => {
  const table = await project.table();
  project.write("sender/a.csv", 'id,v\n\n1,"two\nlines"\n2,b');
  const { json } = await project.lading("manifest", "inbox/sender/a.csv", "--process-type", table, "--json");
  expect((await project.lading("run", json.manifest, "--json")).json).toMatchObject({
    state: "published",
    counts: { declared: 2 },
  });
});

test("a failure is posted, with retries, and a refused post is a warning", async () => {
  const table = await project.table();
  await expect.poll(() => project.db.query("select from lading._deliveries where closed_at is null")).toEqual([]);
  answers.push(503);
  const first = await project.run(table, "id,v\nx,a\n");
  await expect.poll(() => posted).toContainEqual(expect.objectContaining({ event: "failed", id: first.id }));

  answers.push(404);
  const second = await project.run(table, "id,v\ny,a\n");
  const { warnings } = await project.until(second.id, { warnings: [expect.stringContaining("answered 404")] });
  expect(warnings[0]).not.toContain("secret-path");
});

test("a file that cannot be archived is a warning, and is never moved over another", async () => {
  const table = await project.table();
  const id = await halfStaged(table, "occupied");
  project.write(`archive/${id}/occupied/a.csv`, "someone else's");
  project.write("occupied/b.csv.tok");
  expect(await project.follow(id)).toMatchObject({
    state: "published",
    warnings: [expect.stringContaining("a.csv was left")],
  });
  expect(project.list("occupied")).toEqual(["a.csv"]);
});

test("no record value reaches a history, a log or a notification", async () => {
  const marker = "M4RK3R";
  const table = await project.table("id text primary key, n integer, v text unique check (v not like '%bad'), ip inet");
  const header = "id,n,v,ip\n";
  const bodies = [
    `${marker},1,${marker},`,
    `a,${marker},b,`,
    `b,1,${marker}bad,`,
    `c,1,${marker},`,
    `d,1,d,${marker}`,
    `e,1,"${marker}`,
    `f,1,${marker}\xff`,
  ];
  const receipts = [];
  for (const body of bodies)
    receipts.push(
      await project.run(table, { "a.csv": { content: Buffer.from(header + body, "latin1"), recordCount: 1 } }),
    );
  receipts.push(await project.run(table, { "a.json": { content: `[{"id": ${marker}`, recordCount: 1 } }));
  receipts.push(await project.run(table, { "a.csv": `${marker},${marker}\n${marker},${marker}\n` }));
  expect(receipts.map(({ state }) => state)).toEqual(["published", ...Array(8).fill("failed")]);

  const traces = [JSON.stringify(receipts)];
  for (const { id } of receipts) {
    const handle = await workflow(id);
    await handle.result().catch(() => {});
    const history = await handle.fetchHistory();
    const payloads = [...JSON.stringify(history).matchAll(/"data":"([^"]*)"/g)].map(([, data]) => atob(data));
    expect(payloads.join()).toContain(id);
    traces.push(JSON.stringify(history), ...payloads);
  }
  expect(posted.map(({ id }) => id)).toContain(receipts[1].id);
  expect([...traces, JSON.stringify(posted), project.processes[0].stderr].join()).not.toContain(marker);
});

test("the replay of a file that has outgrown its manifest fails at once, and says what to send", async () => {
  const table = await project.table();
  const { id } = await project.run(table, { "a.csv": "id,v\nx,a\n" }, { directory: "outgrown" });
  project.write("outgrown/a.csv", "id,v\n100,a\n");
  expect((await project.lading("replay", id, "--json")).json).toMatchObject({
    state: "failed",
    error: { code: "size-mismatch", message: expect.stringContaining("with a new manifest") },
  });
});

test("a delivery whose files came again under another manifest is not replayed", async () => {
  const table = await project.table();
  const { id } = await project.run(table, { "a.csv": "id,v\nx,a\n" }, { directory: "resent" });
  const mended = { "a.csv": "id,v\n100,a\n" };
  project.write("resent/a.csv", mended["a.csv"]);
  project.write("resent/a.csv.tok");
  const later = await project.follow(await project.start(project.write("resent/new.xml", manifestXml(table, mended))));

  const { status, stderr } = await project.lading("replay", "--failed", "--feed", table);
  expect([status, stderr]).toEqual([0, expect.stringContaining(`a.csv has since been loaded by ${later.id}`)]);
  expect(await project.receipt(id)).toMatchObject({ state: "failed", attempt: 1 });
});
