import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { afterAll, beforeAll, expect, test } from "vitest";
import type { Receipt } from "../../src/domain/receipt.js";
import { openStorage } from "../../src/storage/index.js";
import { Project } from "../support/project.js";
import { numbered } from "../support/sender.js";
import { startStorageServer, type StorageServer, type TestSource } from "../support/storage-servers.js";
import { csvOf, filesIn, newLake } from "./lakes.js";

const remoteKinds = ["s3", "azure", "sftp"] as const;
const remotes = {} as Record<(typeof remoteKinds)[number], TestSource & { server: StorageServer }>;
let project: Project;

beforeAll(async () => {
  await Promise.all(
    remoteKinds.map(async (kind) => {
      const server = await startStorageServer(kind);
      remotes[kind] = { server, ...(await server.freshSource()) };
    }),
  );
  project = await Project.create({ env: Object.assign({}, ...Object.values(remotes).map(({ env }) => env)) });
});
afterAll(() => Promise.all([project.close(), ...Object.values(remotes).map(({ server }) => server.close())]));

const hash = (algorithm: string, text: string | Buffer) => createHash(algorithm).update(text).digest("hex");

/** Starts a delivery that waits for its token, and pins its runtime. `finish` lets it go on. */
async function atTwoOClock(table: string, content: string) {
  const manifest = project.send(table, { "a.csv": content }, { tokens: false });
  const id = await project.start(manifest, { startDate: new Date("2027-01-14") });
  await project.db.query("update lading._deliveries set runtime = '2027-01-15 02:00:00Z' where id = $1", [id]);
  return {
    id,
    stem: `${hash("sha1", `422027-01-15 02:00:00${table}`)}-${hash("sha256", "a.csv").slice(0, 5)}_20270114000000`,
    finish(): Promise<Receipt> {
      writeFileSync(join(manifest, "../a.csv.tok"), "");
      return project.follow(id);
    },
  };
}

test("a copy has the name that anyone can compute, and is traced back to its file", async () => {
  const table = await project.table(undefined, { copyTo: newLake("csv") });
  const manifest = project.send(table, { "east/a.csv": 'V;ID\n"";1\n;2\n' });
  const run = await project.lading("run", manifest, "--start", "2027-01-14T05:06:07Z");
  const [{ id }] = await project.db.query("select id from lading.receipts where process_type = $1", [table]);
  const { copies, noticedAt } = await project.receipt(id);

  const transaction = hash("sha1", `42${noticedAt.slice(0, 19).replace("T", " ")}${table}`);
  const stem = `${transaction}-${hash("sha256", "a.csv").slice(0, 5)}_20270114050607`;
  expect(filesIn(copies[0]!.lake)).toEqual([`${stem}.gz`, `${stem}.gz.tok`, `${stem}.xml`]);
  expect(csvOf(copies[0]!)).toBe('id,v\n1,""\n2,\n');
  expect(run.stdout).toContain(`Copied 2 records to ${copies[0]!.lake}, listed in ${stem}.xml`);
  expect(await project.stagingTables()).toEqual([]);

  expect((await project.lading("trace", `lake/${stem}.gz`)).stdout).toContain(`delivery    ${id} (published)`);
  expect((await project.lading("trace", `42:${transaction}`, "--json")).json).toMatchObject([
    { delivery: id, file: "east/a.csv", chunk: 0, chunks: 1, records: 2 },
  ]);
  expect(await project.lading("trace", `${stem}.00007.gz`)).toMatchObject({ status: 2, stdout: "" });
});

test("a lookback run names its copy after the date that it was run for", async () => {
  const feed = await project.table(undefined, { copyTo: newLake("csv") });
  const directory = "exports/${system.date}";
  project.configure({ pickups: { nightly: { source: "inbox", feed, directory, stableFor: "0s" } } });
  project.write("exports/2026-12-24/a.csv", numbered(1, 2));

  const { copies } = (await project.lading("pickup", "nightly", "--date", "2026-12-24", "--json")).json.delivery;
  const [{ runtime }] = (await project.lading("trace", copies[0].name, "--json")).json;
  expect(Math.abs(Date.now() - Date.parse(runtime))).toBeLessThan(3_600_000);
  const transaction = hash("sha1", `42${runtime.slice(0, 19).replace("T", " ")}${feed}`);
  expect(copies).toMatchObject([{ name: `${transaction}-${hash("sha256", "a.csv").slice(0, 5)}_20261224000000.gz` }]);
});

test("a file over chunkSize becomes numbered chunks, each with the header", async () => {
  const table = await project.table(undefined, { copyTo: newLake("csv", { chunkSize: 50 }) });
  const { copies } = await project.run(table, { "a.csv": numbered(10, 34), "b.csv": numbered(40, 49) });
  expect(copies.map((copy) => [copy.name.replace(/^[^.]*/, ""), csvOf(copy)])).toEqual([
    [".00000.gz", numbered(10, 19)],
    [".00001.gz", numbered(20, 29)],
    [".00002.gz", numbered(30, 34)],
    [".gz", numbered(40, 49)],
  ]);
});

test("a duplicate is not copied, and a suppressed record never reaches the lake", async () => {
  const table = await project.table(undefined, { copyTo: newLake("csv") });
  const manifest = project.send(table, { "old.csv": { content: "id,v\n1,a\n2,b\n", recordCount: 3 } });
  const { id } = await project.follow(await project.start(manifest));
  await project.run(`${table}_purge`, "id\n2\n");
  const mended = { "old.csv": "id,v\n1,a\n2,b\n3,c\n" };
  project.send(table, mended, { directory: manifest.split("/").at(-2) });

  const { json } = await project.lading("replay", id, "--json");
  expect(json).toMatchObject({ state: "published", counts: { suppressed: 1 } });
  expect(csvOf(json.copies[0])).toBe("id,v\n1,a\n3,c\n");

  await project.run(table, { "new.csv": numbered(7, 8) });
  expect(await project.run(table, { "new.csv": numbered(7, 8) })).toMatchObject({ state: "duplicate", copies: [] });
});

test("files with one base hash are numbered through", async () => {
  const table = await project.table(undefined, { copyTo: newLake("csv", { chunkSize: 50 }) });
  const files = { "x/a.csv": numbered(10, 24), "b.csv": numbered(30, 30), "y/a.csv": numbered(40, 40) };
  const { copies, warnings } = await project.run(table, files);
  expect(warnings).toEqual([]);
  expect(copies.map((copy) => [copy.file, copy.name.replace(/^[^.]*/, ""), csvOf(copy)])).toEqual([
    ["x/a.csv", ".00000.gz", numbered(10, 19)],
    ["x/a.csv", ".00001.gz", numbered(20, 24)],
    ["b.csv", ".gz", numbered(30, 30)],
    ["y/a.csv", ".00002.gz", numbered(40, 40)],
  ]);
});

test("a name that another delivery has is a warning, and a replay under another payloadId mends it", async () => {
  const copyTo = newLake("csv");
  const table = await project.table(undefined, { copyTo });
  const [first, second] = [await atTwoOClock(table, numbered(3, 3)), await atTwoOClock(table, numbered(4, 4))];
  const [{ copies }, loser] = await Promise.all([first.finish(), second.finish()]);
  const receipts = [await project.receipt(first.id), loser];
  expect(receipts.flatMap(({ warnings }) => warnings)).toEqual([expect.stringContaining("belongs to a.csv of")]);
  const owner = receipts.find((receipt) => receipt.copies.length > 0)!;
  expect(csvOf(owner.copies[0]!)).toBe(copies.length > 0 ? numbered(3, 3) : numbered(4, 4));
  expect(await project.rows(table, "id")).toEqual(["3", "4"]);

  project.setFeeds({ [table]: { table, copyTo: { ...copyTo, payloadId: "second" } } });
  const { json } = await project.lading("replay", "--failed", "--feed", table, "--json");
  expect(json).toMatchObject([{ warnings: [], copies: [{ manifest: expect.any(String) }] }]);
  expect(csvOf(json[0].copies[0])).toBe(copies.length > 0 ? numbered(4, 4) : numbered(3, 3));
});

/** Postgres fails as in an outage, just after a second chunk has reached the lake. */
async function outageAtSecondChunk(table: string) {
  await project.db.query(
    `create function ${table}_fail() returns trigger language plpgsql as $$ begin raise exception using errcode = '53100'; end $$;
     create trigger outage before update on lading._copies for each row when (new.number = 1) execute function ${table}_fail()`,
  );
}

/** A published delivery whose copy met a stranger's file. */
async function blockedCopy() {
  const copyTo = newLake("csv");
  const table = await project.table(undefined, { copyTo });
  const { stem, finish } = await atTwoOClock(table, numbered(1, 1));
  const lake = join(project.folder, copyTo.url);
  mkdirSync(lake, { recursive: true });
  writeFileSync(join(lake, `${stem}.gz`), "theirs");
  return { table, lake, stem, receipt: await finish() };
}

test("a stranger's file is never overwritten, and a replay finishes the copy once it is gone", async () => {
  const { table, lake, stem, receipt } = await blockedCopy();
  expect(receipt).toMatchObject({
    state: "published",
    warnings: [expect.stringContaining(`already has a file ${stem}.gz with other contents`)],
    copies: [{ writtenAt: null, manifest: null }],
  });
  expect(filesIn(lake)).toEqual([`${stem}.gz`]);
  expect(readFileSync(join(lake, `${stem}.gz`), "utf8")).toBe("theirs");

  rmSync(join(lake, `${stem}.gz`));
  await project.db.query(`update ${table} set v = 'changed since'`);
  const { json } = await project.lading("replay", receipt.id, "--json");
  expect(json).toMatchObject({ state: "published", attempt: 1, warnings: [], counts: receipt.counts });
  expect(filesIn(lake)).toEqual([`${stem}.gz`, `${stem}.gz.tok`, `${stem}.xml`]);
  expect(csvOf(json.copies[0])).toBe(numbered(1, 1));
  expect(await project.rows(table, "v")).toEqual(['"changed since"']);
  expect(await project.stagingTables()).toEqual([]);
});

test("a copy that is replayed after a newer one gets no manifest that a reader would take", async () => {
  const { table, lake, stem, receipt } = await blockedCopy();
  const newer = await project.run(table, "id,v\n1,newer\n");
  rmSync(join(lake, `${stem}.gz`));

  const { json } = await project.lading("replay", receipt.id, "--json");
  expect(json).toMatchObject({
    warnings: [expect.stringContaining(newer.id)],
    copies: [{ manifest: `${stem}.xml.late` }],
  });
  expect(filesIn(lake).filter((name) => name.endsWith(".xml"))).toEqual([newer.copies[0]!.manifest]);
});

test("a manifest waits for that of an earlier delivery, whose copy is being retried", async () => {
  const table = await project.table(undefined, { copyTo: newLake("csv", { chunkSize: 50 }) });
  await outageAtSecondChunk(table);
  const first = await project.run(table, numbered(10, 34));
  const id = await project.start(project.send(table, "id,v\n10,newer\n"));
  const waiting = await project.until(id, { state: "published", behind: first.id });
  expect(waiting.copies).toMatchObject([{ writtenAt: expect.any(String), manifest: null }]);

  await project.db.query("drop trigger outage on lading._copies");
  const receipts = [await project.follow(id), await project.receipt(first.id)];
  expect(receipts).toMatchObject([{ warnings: [], behind: null }, { warnings: [] }]);
  const [later, earlier] = receipts.map(({ copies }) => statSync(join(copies[0]!.lake, copies[0]!.manifest!)).mtimeMs);
  expect(later).toBeGreaterThan(earlier!);
});

test("the records of a failed copy expire with the rejects", async ({ onTestFinished }) => {
  const { receipt } = await blockedCopy();
  expect(await project.stagingTables()).toHaveLength(1);
  project.configure({ keepRejects: "1s" });
  onTestFinished(() => project.configure({ keepRejects: "30d" }));
  await project.until(receipt.id, { warnings: [receipt.warnings[0], expect.stringContaining("have expired")] });
  expect(await project.stagingTables()).toEqual([]);
  expect((await project.lading("replay", receipt.id)).stderr).toContain("nothing new is started");
});

test.each(["csv", "parquet"])("a retry finds its own %s chunk, and keeps to its plan", async (format) => {
  const copyTo = newLake(format, { chunkSize: 50 });
  const table = await project.table(undefined, { copyTo });
  await outageAtSecondChunk(table);
  const { id, copies, lastError } = await project.run(table, numbered(10, 34));
  expect(lastError?.code).toBe("unreachable");
  expect(copies.map(({ writtenAt }) => writtenAt !== null)).toEqual([true, false, false]);
  const { lake, name } = copies[1]!;
  expect(filesIn(lake).filter((file) => file.endsWith(".xml"))).toEqual([]);
  const { ino, mtimeMs } = statSync(join(lake, name));

  project.setFeeds({ [table]: { table, copyTo: { ...copyTo, chunkSize: "1MB", payloadId: "other" } } });
  await project.db.query("drop trigger outage on lading._copies");
  const closed = await project.until(id, { closedAt: expect.any(String) });
  expect(closed).toMatchObject({ warnings: [], copies: copies.map(({ name, records }) => ({ name, records })) });
  expect(statSync(join(lake, name))).toMatchObject({ ino, mtimeMs });
  for (const copy of closed.copies) expect(hash("sha256", readFileSync(join(lake, copy.name)))).toBe(copy.sha256);
});

test.each(remoteKinds)("a copy reaches %s", async (kind) => {
  const { settings, location } = remotes[kind];
  const { copies, warnings } = await project.run(
    await project.table(undefined, { copyTo: newLake("csv", settings) }),
    numbered(1, 3),
  );
  expect(warnings).toEqual([]);

  const lake = await openStorage(location);
  const read = async (name: string) => buffer(lake.read((await lake.stat(name))!));
  expect(gunzipSync(await read(copies[0]!.name)).toString()).toBe(numbered(1, 3));
  expect((await read(copies[0]!.manifest!)).toString()).toContain(copies[0]!.sha256);
  await lake.close();
});

test("an outage of the lake shows on the receipt, holds back nobody, and passes", async () => {
  const { settings, server } = remotes.sftp;
  const table = await project.table(undefined, { copyTo: newLake("parquet", settings) });
  await server.stop();
  const first = await project.run(table, numbered(1, 3));
  expect(first).toMatchObject({ state: "published", lastError: { code: "unreachable" }, closedAt: null });
  expect(await project.run(`${table}_purge`, "id\n1\n")).toMatchObject({ state: "published" });

  await server.start();
  expect(await project.until(first.id, { closedAt: expect.any(String) })).toMatchObject({
    lastError: null,
    warnings: [],
    copies: [{ name: first.copies[0]!.name, records: 3, manifest: expect.any(String) }],
  });
});
