import { appendFileSync, cpSync, readFileSync, utimesSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { takeFiles } from "../../src/activities/pickup.js";
import { cancel } from "../../src/client/decisions.js";
import { runPickup } from "../../src/client/pickups.js";
import { replay } from "../../src/client/replay.js";
import { historyText, workflowIds } from "../support/histories.js";
import { Project } from "../support/project.js";
import { numbered } from "../support/sender.js";

let project: Project;
beforeAll(async () => {
  const sources = {
    inbox: { url: "./inbox", afterPickup: "keep" },
    archived: { url: "./inbox" },
    renamed: { url: "./inbox/renamed", afterPickup: "rename" },
  };
  project = await Project.create({ settings: { sources } });
});
afterAll(() => project.close());

/** A table, with a feed, a pickup and a directory of the same name. */
async function newPickup(settings: object = {}, files: Record<string, string> = {}): Promise<string> {
  const name = await project.table();
  const pickup = { source: "inbox", feed: name, directory: name, stableFor: "0s", ...settings };
  project.configure({ pickups: { [name]: pickup } });
  for (const [path, content] of Object.entries(files)) project.write(`${name}/${path}`, content);
  return name;
}

async function pickUp(name: string) {
  const { delivery, skipped } = await runPickup(project.services, name);
  const receipt = delivery === null ? null : await project.follow(delivery);
  return { receipt, taken: receipt?.files.map((file) => file.name.replace(`${name}/`, "")), skipped };
}

test("the example loads a date's files once", async () => {
  const { feeds, pickups } = parse(readFileSync("examples/pickup/lading.yaml", "utf8"));
  cpSync("examples/pickup/inbox", project.inbox, { recursive: true });
  await project.db.query(readFileSync("examples/pickup/schema.sql", "utf8"));
  project.configure({ feeds, pickups });

  const first = await project.lading("pickup", "nightly", "--date", "2027-01-15", "--json");
  expect(first).toMatchObject({
    status: 0,
    json: { delivery: { state: "published", manifest: null, counts: { declared: null, inserted: 3 } }, skipped: [] },
  });
  expect(await project.rows("prices")).toEqual(["A-100,12.50", "A-101,7.25", "B-200,99.00"]);
  const second = await project.lading("pickup", "nightly", "--date", "2027-01-15");
  expect(second.stdout).toMatch(/prices_north.csv +duplicate\n.*prices_south.csv +duplicate\n\n.*nothing to take/);
  expect(await project.db.query("select start_date from lading._deliveries where pickup = 'nightly'")).toEqual([
    { start_date: new Date("2027-01-15T00:00+01:00") },
  ]);
});

test("the command takes parameters, and refuses a run that lacks one", async () => {
  const name = await newPickup({ directory: "${param.a}/${param.b}" }, { "north/a.csv": numbered(1, 2) });
  const lacking = await project.lading("pickup", name, "--param", `a=${name}`);
  expect(lacking).toMatchObject({ status: 2, stderr: expect.stringContaining("--param b=VALUE") });
  const { json } = await project.lading("pickup", name, `--param=a=${name}`, "--param=b=north", "--detach", "--json");
  expect(await project.follow(json.delivery.id)).toMatchObject({ state: "published", counts: { inserted: 2 } });
});

test("only data files are taken, by name, and from subfolders if asked", async () => {
  const name = await newPickup({ source: "renamed", directory: ".", subfolders: true });
  const others = ["a.csv.tok", "a.csv.done", "m.xml", "c.csv.part", ".c.csv", "c.csv.loaded", "archive/x/c.csv"];
  project.configure({ transfers: { partner: { source: "renamed" } } });
  for (const path of [...others, "pieces/c.csv.1"]) project.write(`renamed/${path}`, "not data");
  project.write("renamed/sub/b.csv", numbered(1, 1, "last"));
  project.write("renamed/a.csv", numbered(1, 1, "first"));
  expect(await pickUp(name)).toMatchObject({ taken: ["a.csv", "sub/b.csv"], skipped: [] });
  expect(await project.rows(name)).toEqual(["1,last"]);
  expect(await pickUp(name)).toMatchObject({ receipt: null, skipped: [] });
});

test("listed files are taken in their order, and a missing one fails the run", async () => {
  const name = await newPickup({ files: "b.csv, a.csv" }, { "a.csv": numbered(1, 1), "c.csv": numbered(3, 3) });
  await expect(pickUp(name)).rejects.toMatchObject({ code: "file-missing", message: expect.stringContaining("b.csv") });
  project.write(`${name}/b.csv`, numbered(2, 2));
  expect(await pickUp(name)).toMatchObject({ taken: ["b.csv", "a.csv"] });
});

test("a fileList names neither itself nor a file outside the source", async () => {
  const name = await newPickup({ directory: "listed", fileList: "listed/list.txt" });
  await expect(pickUp(name)).rejects.toMatchObject({ code: "file-missing" });
  project.write("listed/list.txt", "../../lading.yaml\n");
  await expect(pickUp(name)).rejects.toMatchObject({ code: "unsafe-path" });
  project.write("listed/list.txt", "a.csv\nlist.txt\n");
  project.write("listed/a.csv", numbered(1, 1));
  expect(await pickUp(name)).toMatchObject({ taken: ["listed/a.csv"] });
});

test("a file is a duplicate until its time changes, or skipDuplicates is off", async () => {
  const name = await newPickup({}, { "a.csv": numbered(1, 1), "b.csv": numbered(2, 2), "sub/c.csv": numbered(3, 3) });
  await pickUp(name);
  utimesSync(project.write(`${name}/b.csv`, numbered(2, 2, "b")), 1, 1);
  expect(await pickUp(name)).toMatchObject({
    taken: ["b.csv"],
    skipped: [{ name: `${name}/a.csv`, reason: "duplicate" }],
  });

  const always = await newPickup({ skipDuplicates: false }, { "a.csv": numbered(1, 1) });
  await pickUp(always);
  expect(await pickUp(always)).toMatchObject({ taken: ["a.csv"], skipped: [] });
});

test("a file that is being written is unstable, and left for the next run", async () => {
  const name = await newPickup({ stableFor: "500ms" }, { "a.csv": numbered(1, 1), "b.csv": numbered(2, 2) });
  const sender = setInterval(() => appendFileSync(`${project.inbox}/${name}/b.csv`, "\n"), 10);
  const first = await pickUp(name).finally(() => clearInterval(sender));
  expect(first).toMatchObject({ taken: ["a.csv"], skipped: [{ name: `${name}/b.csv`, reason: "unstable" }] });
  expect(await pickUp(name)).toMatchObject({ taken: ["b.csv"] });
});

test.each([{ source: "inbox" }, { source: "archived" }])("overlapping runs take a file once: %j", async (settings) => {
  const name = await newPickup(
    { ...settings, stableFor: "200ms" },
    { "a.csv": numbered(1, 1), "b.csv": numbered(2, 2) },
  );
  const runs = await Promise.all([1, 2, 3, 4].map(() => pickUp(name)));
  expect(runs.flatMap(({ taken }) => taken ?? [])).toEqual(["a.csv", "b.csv"]);
});

test("taking the files again, at once or later, gives the same delivery", async () => {
  const name = await newPickup({}, { "a.csv": numbered(1, 1) });
  const step = { ...project.services, signal: new AbortController().signal, report() {} };
  const scheduledAt = new Date().toISOString();
  const take = () =>
    takeFiles(step, { pickup: name, params: {}, retryFor: 0, listsSkipped: true, runId: name, scheduledAt });
  const [first, second] = await Promise.all([take(), take()]);
  await project.follow(first.delivery!);
  expect([first.taken, second, await take()]).toEqual([1, first, first]);
});

test("a failed delivery keeps its files for a replay, except one that is mended and taken again", async () => {
  const name = await newPickup({ source: "archived" }, { "a.csv": numbered(1, 1), "b.csv": "id,v\nx,b\n" });
  const failed = (await pickUp(name)).receipt!;
  expect(failed.state).toBe("failed");
  expect(await pickUp(name)).toMatchObject({
    receipt: null,
    skipped: [{ reason: "duplicate" }, { reason: "duplicate" }],
  });

  project.write(`${name}/b.csv`, numbered(2, 2));
  expect(await pickUp(name)).toMatchObject({ taken: ["b.csv"], receipt: { state: "published" } });
  await replay(project.services, failed.id);
  expect(await project.follow(failed.id)).toMatchObject({ state: "held", files: [{ name: `${name}/a.csv` }] });

  await cancel(project.services, failed.id);
  expect(await pickUp(name)).toMatchObject({
    receipt: null,
    skipped: [{ name: `${name}/a.csv`, reason: "duplicate" }],
  });
});

test("traceable files load by start date and chunk, may go on from an earlier run, and may have no gap", async () => {
  const nameOf = (digit: string, day: string, chunk: string) => `${digit.repeat(40)}-abcde_${day}000000${chunk}.csv`;
  const [lookback, chunk] = [nameOf("f", "20260101", ""), (n: number) => nameOf("0", "20270101", `.0000${n}`)];
  const files = { [lookback]: numbered(1, 1, "old"), [chunk(0)]: numbered(1, 1, "new") };
  const name = await newPickup({ source: "archived" }, files);
  expect(await pickUp(name)).toMatchObject({ taken: [lookback, chunk(0)] });
  expect(await project.rows(name)).toEqual(["1,new"]);

  project.write(`${name}/${chunk(2)}`, numbered(3, 3));
  await expect(pickUp(name)).rejects.toMatchObject({ code: "file-missing" });
  project.write(`${name}/${chunk(1)}`, numbered(2, 2));
  expect(await pickUp(name)).toMatchObject({ taken: [chunk(1), chunk(2)] });
});

test("no file's name enters a run's history", async () => {
  const files = Object.fromEntries([1, 2, 3].map((id) => [`needle-${id}.csv`, numbered(id, id)]));
  const name = await newPickup({ stableFor: "1ms" }, files);
  await pickUp(name);
  expect((await pickUp(name)).skipped).toHaveLength(3);
  const runs = () => workflowIds(project, `WorkflowId starts_with 'pickup-${name}-'`);
  await expect.poll(runs).toHaveLength(2);
  const histories = (await Promise.all((await runs()).map((id) => historyText(project, id)))).join();
  expect(histories).toContain('\\"duplicate\\":3');
  expect(histories).not.toContain("needle");
});
