import pg from "pg";
import { afterEach, expect, test } from "vitest";
import { contentsOfFiles, feedFor, statAll } from "../../src/client/contents.js";
import { openSite } from "../../src/client/sites.js";
import { freePort } from "../../src/dev/ports.js";
import { Database } from "../../src/postgres/database.js";
import { migrate } from "../../src/postgres/migrate.js";
import { register } from "../../src/postgres/register.js";
import { freshDatabase } from "../support/database.js";
import { Project } from "../support/project.js";
import { numbered } from "../support/sender.js";

let project: Project;
afterEach(() => project.close());

test("without a worker, run says so, Ctrl-C only stops watching, and a worker carries on", async () => {
  project = await Project.create({ worker: false });
  const table = await project.table();
  const run = project.spawn("run", project.send(table, numbered(1, 1)));
  await expect.poll(() => run.stderr).toContain("No worker is polling");
  run.child.kill("SIGINT");
  expect(await run.exited).toBe(130);
  expect(run.stderr).toContain("The delivery goes on");
  await project.startService("worker");
  expect((await project.lading("status", (await project.noticed(table))[0], "--wait")).status).toBe(0);
});

test("a delivery whose starter died before its workflow began is started by a worker", async () => {
  project = await Project.create();
  const { services, taskQueue } = project;
  const table = await project.table();
  project.write("a.csv", numbered(1, 1));
  const site = await openSite(services, { source: "inbox" });
  const contents = contentsOfFiles(feedFor(await services.settings(), site, table, ""), await statAll(site, ["a.csv"]));
  const { id } = await services.db.transaction((tx) =>
    register(tx, { key: "abcdef", taskQueue, origin: site.origin }, contents),
  );
  await project.until(id, { state: "published" });
});

test("an unreachable service is exit status 5, and no password shows", async () => {
  project = await Project.create({ worker: false });
  const manifest = project.send(await project.table(), numbered(1, 1));
  const nowhere = `127.0.0.1:${await freePort()}`;
  project.env.TEMPORAL_ADDRESS = nowhere;
  expect(await project.lading("run", manifest, "--json")).toMatchObject({
    status: 5,
    json: { error: { code: "unreachable" } },
  });
  expect(await project.lading("status", "--json")).toMatchObject({ status: 0, json: [] });
  project.env.DATABASE_URL = `postgres://someone:hunter2@${nowhere}/db`;
  const { status, stderr } = await project.lading("status");
  expect({ status, stderr }).toEqual({ status: 5, stderr: expect.stringContaining(nowhere) });
  expect(stderr).not.toContain("hunter2");
});

test("mistakes on the command line are exit status 2", async () => {
  project = await Project.create({ worker: false });
  for (const args of [
    ["fly"],
    ["run", "absent.xml"],
    ["run", "a.csv"],
    ["status", "nobody"],
    ["replay"],
    ["extend", "x", "soon"],
  ]) {
    expect([args, (await project.lading(...args)).status]).toEqual([args, 2]);
  }
});

test("an outage is retried, shown on the receipt, and given up after retryFor", async () => {
  project = await Project.create();
  const table = await project.table(undefined, { retryFor: "1s" });
  await project.db.query(`create function down() returns trigger language plpgsql as $$ begin raise disk_full; end $$;
    create trigger down before insert on ${table} execute function down()`);
  const id = await project.start(project.send(table, numbered(1, 1)));
  await project.until(id, { state: "publishing", lastError: { code: "unreachable" } });
  const { status, json } = await project.lading("status", id, "--wait", "--json");
  expect({ status, error: json.error }).toMatchObject({
    status: 5,
    error: { message: expect.stringContaining("retried for 1s") },
  });
});

test("on SIGTERM a worker finishes the publish that it is in", async () => {
  project = await Project.create();
  const table = await project.table();
  const application = new pg.Client(project.db.url);
  await application.connect();
  await application.query(`begin; lock table ${table} in share mode`);
  const id = await project.start(project.send(table, numbered(1, 1)));
  await expect
    .poll(() => project.db.query(`select from pg_locks where not granted and relation = '${table}'::regclass`))
    .toHaveLength(1);
  const [worker] = project.processes;
  worker.child.kill("SIGTERM");
  await application.end();
  expect(await worker.exited).toBe(0);
  expect((await project.receipt(id)).state).toBe("published");
});

test("two workers share one file's chunks, and what a killed one has staged is not staged again", async () => {
  project = await Project.create();
  const second = await project.startService("worker");
  const table = await project.table(undefined, { blockSize: 50 });
  const manifest = project.send(table, numbered(1, 60_000));
  const id = await project.start(manifest);
  const staged = () => project.db.query("select id, xmin::text from lading._chunks where staged");
  await expect.poll(async () => (await staged()).length, { interval: 5 }).toBeGreaterThan(12);
  second.child.kill("SIGKILL");
  const before = await staged();

  expect((await project.follow(id)).counts).toMatchObject({ read: 60_000, inserted: 60_000 });
  expect(await staged()).toEqual(expect.arrayContaining(before));
  const { events } = await project.services.temporal.call((client) => client.workflow.getHandle(id).fetchHistory());
  const isChunk = (eventId) =>
    events![Number(eventId) - 1].activityTaskScheduledEventAttributes?.activityType?.name === "stageChunk";
  const starts = events!
    .flatMap((event) => event.activityTaskStartedEventAttributes ?? [])
    .filter((start) => isChunk(start.scheduledEventId));
  expect(new Set(starts.map(({ identity }) => identity)).size).toBe(2);
});

test("rejects expire, and their count stays", async () => {
  project = await Project.create({ settings: { keepRejects: "1ms" } });
  const { id } = await project.run(await project.table(), "id,v\nx,a\n");
  await project.startService("worker");
  await expect.poll(() => project.db.query("select from lading.rejects")).toEqual([]);
  expect((await project.lading("rejects", id)).stderr).toContain("expired");
  expect((await project.receipt(id)).counts.rejected).toBe(1);
});

test("processes that start together migrate once, and none touches a newer schema", async () => {
  project = await Project.create({ worker: false });
  const database = await freshDatabase();
  const pools = Array.from({ length: 6 }, () => new Database(database.url, 1));
  await Promise.all(pools.map(migrate));
  await database.query("insert into lading._migrations values (999)");
  await expect(migrate(pools[0])).rejects.toThrow("Upgrade Lading");
  await Promise.all(pools.map((pool) => pool.close()));
  await database.drop();
});

test("a worker that cannot start exits at once", async () => {
  project = await Project.create({ worker: false });
  expect((await project.lading("worker", "--config", "absent.yaml")).status).toBe(2);
  project.env.TEMPORAL_NAMESPACE = "absent";
  expect((await project.lading("worker")).status).toBe(2);
});

test("mistakes on the command line are named, and with --json are JSON", async () => {
  project = await Project.create({ worker: false });
  const data = project.write("a.csv", numbered(1, 1));
  const mistakes: [string, ...string[]][] = [
    ["unknown option", "run", "--bogus", "a.xml"],
    ["would overwrite", "manifest", data, "--process-type", "x", "--out", data],
    ["Name data files", "manifest", project.write("old.xml"), "--process-type", "x"],
    ["is a folder", "split", project.inbox, "--size", "9", "--out", "pieces"],
    ["was refused", "split", data, "--size", "9", "--out", data],
    ["no feed typo", "replay", "--failed", "--feed", "typo"],
  ];
  for (const [words, ...args] of mistakes) {
    const { status, json } = await project.lading(...args, "--json");
    expect([status, json.error.message]).toEqual([2, expect.stringContaining(words)]);
  }
  project.env.DATABASE_URL = Object.assign(new URL(project.db.url), { password: "" }).href;
  expect((await project.lading("status")).stderr).toContain("needs a password");
});
