import { afterAll, beforeAll, expect, test } from "vitest";
import { approve, cancel } from "../../src/client/decisions.js";
import { replay } from "../../src/client/replay.js";
import { Project } from "../support/project.js";
import { numbered } from "../support/sender.js";

let project: Project;
beforeAll(async () => void (project = await Project.create()));
afterAll(() => project.close());

const startWaiting = (table: string, directory: string, content: string) =>
  project.start(project.send(table, { "a.csv": content }, { directory, tokens: false }));

/** A delivery that was cancelled before its token came, and can be replayed now that it has. */
async function leftBehind(table: string, content: string) {
  const directory = `behind-${table}`;
  const id = await startWaiting(table, directory, content);
  await cancel(project.services, id);
  project.write(`${directory}/a.csv.tok`);
  return id;
}

const replayed = async (id: string) => (await replay(project.services, id), project.follow(id));
const approved = async (id: string) => (await approve(project.services, id), project.follow(id));
const heldFor = (words: string) => ({
  state: "held",
  error: { code: "held", message: expect.stringContaining(words) },
});

test("a later delivery stages, and publishes only after the earlier one", async () => {
  const table = await project.table();
  const first = await startWaiting(table, "first", "id,v\n1,first\n");
  const second = await project.start(project.send(table, "id,v\n1,second\n"));
  await project.until(second, { state: "queued", behind: first, counts: { read: 1 } });
  expect((await project.run(await project.table(), numbered(1, 1))).state).toBe("published");

  project.write("first/a.csv.tok");
  expect((await project.follow(second)).counts).toMatchObject({ updated: 1 });
  expect(await project.rows(table)).toEqual(["1,second"]);
});

test("the order also holds across a foreign key", async () => {
  const parents = await project.table();
  const children = await project.table(`id integer primary key, parent integer references ${parents}`);
  const first = await startWaiting(parents, "parents", numbered(1, 1));
  const second = await project.start(project.send(children, "id,parent\n1,1\n"));
  await project.until(second, { state: "queued", behind: first });
  project.write("parents/a.csv.tok");
  expect((await project.follow(second)).state).toBe("published");
});

test("an overtaken replay is held, holds back nobody, and never brings back a purged key", async () => {
  const table = await project.table();
  const old = await leftBehind(table, "id,v\n1,old\n2,old\n3,old\n4,old\n");
  const newer = await project.run(table, "id,v\n1,new\n2,new\n");
  await project.run(`${table}_purge`, "id\n2\n3\n");

  expect(await replayed(old)).toMatchObject({
    ...heldFor("arrived later"),
    counts: { updated: 1, inserted: 1, suppressed: 2 },
  });
  expect((await project.run(table, "id,v\n5,newest\n")).state).toBe("published");
  expect(newer.state).toBe("published");
  expect((await approved(old)).state).toBe("published");
  expect(await project.rows(table)).toEqual(["1,old", "4,old", "5,newest"]);
});

test("a purge that found nothing still suppresses, and keeps no key in the clear", async () => {
  const table = await project.table("id text primary key, v text");
  const old = await leftBehind(table, "id,v\nforget-me,a\nother,a\n");
  await project.run(`${table}_purge`, "id\nforget-me\n");
  expect(await replayed(old)).toMatchObject({ state: "published", counts: { inserted: 1, suppressed: 1 } });
  expect(
    await project.db.query("select from lading._purged_keys, unnest(hashes) h where position('forget-me' in h) > 0"),
  ).toEqual([]);
  expect((await project.run(table, "id,v\nforget-me,again\n")).counts).toMatchObject({ inserted: 1 });
});

test("an overtaken upsert under a version needs nobody, unless a replace came between", async () => {
  for (const [action, state] of [
    ["upsert", "published"],
    ["replace", "held"],
  ]) {
    const table = await project.table("id integer primary key, at integer", { version: "at" });
    project.setFeeds({ later: { table, version: "at", action } });
    const old = await leftBehind(table, "id,at\n1,1\n2,1\n");
    await project.run("later", "id,at\n1,2\n");
    expect(await replayed(old)).toMatchObject({ state, counts: { inserted: 1, superseded: 1 } });
  }
});

test("a resend is a duplicate if it changes nothing, and held if it would", async () => {
  const table = await project.table();
  const files = { "same.csv": numbered(1, 2) };
  const original = await project.run(table, files);
  expect(await project.run(table, files, { directory: "resend" })).toMatchObject({
    state: "duplicate",
    counts: { unchanged: 2 },
  });
  expect(project.list("resend")).toEqual([]);

  await project.run(table, "id,v\n1,changed\n");
  expect(await project.run(table, files)).toMatchObject({
    ...heldFor(original.id),
    counts: { updated: 1, unchanged: 1 },
  });
  expect(await project.rows(table)).toEqual(["1,changed", "2,a"]);
});

test.each(["id integer, v text", "id integer primary key, v text"])(
  "a resent append adds nothing to (%s)",
  async (columns) => {
    const table = await project.table(columns, { action: "append" });
    await project.run(table, { "same.csv": numbered(1, 2) });
    expect(await project.run(table, { "same.csv": numbered(1, 2) })).toMatchObject({
      state: "duplicate",
      counts: { inserted: 0, unchanged: 2 },
    });
    expect(await project.rows(table)).toHaveLength(2);
  },
);

test("a large removal is held, and an approval covers only the counts shown", async () => {
  const table = await project.table();
  await project.run(table, numbered(1, 1000));
  const held = await project.lading("run", project.send(`${table}_purge`, numbered(700, 1100)), "--json");
  expect(held).toMatchObject({ status: 6, json: { ...heldFor("301 of the 1,000 rows"), removedRows: 301 } });

  await project.db.query(`insert into ${table} values (1001)`);
  expect(await approved(held.json.id)).toMatchObject({ state: "held", removedRows: 302 });
  await project.db.query(`delete from ${table} where id = 700; insert into ${table} values (-1)`);
  expect(await project.lading("approve", held.json.id, "--json")).toMatchObject({
    status: 0,
    json: { state: "published", removedRows: 301 },
  });
});

test("a removal of exactly the share, or from a small table, is not held", async () => {
  const table = await project.table();
  await project.run(table, numbered(1, 1000));
  expect((await project.run(`${table}_purge`, numbered(1, 250))).state).toBe("published");
  expect((await project.run(`${table}_purge`, numbered(1, 1000))).state).toBe("published");
});

test("a replace with rejects is held", async () => {
  const table = await project.table("id integer primary key, v integer", { action: "replace", maxRejects: 1 });
  await project.run(table, "id,v\n1,1\n2,2\n");
  expect(await project.run(table, "id,v\n1,x\n2,2\n")).toMatchObject(heldFor("rejected"));
  expect(await project.rows(table)).toEqual(["1,1", "2,2"]);
});

test("an overtaken record that ties with its row's version is held", async () => {
  const table = await project.table("id integer primary key, v text, at integer", { version: "at" });
  const early = await leftBehind(table, "id,v,at\n1,early,5\n");
  await project.run(table, "id,v,at\n1,later,5\n");
  expect(await replayed(early)).toMatchObject(heldFor("1 record would change a row of the same version"));
  expect(await project.rows(table, "v")).toEqual(["later"]);
});

test("a purged key stays away in any spelling that its collation takes for equal", async () => {
  await project.db.query("create collation loose (provider = icu, locale = 'und-u-ks-level1', deterministic = false)");
  const table = await project.table("id text collate loose primary key");
  const early = await leftBehind(table, "id\nZoë\nZed\n");
  await project.run(`${table}_purge`, "id\nzoe\n");
  expect((await replayed(early)).counts).toMatchObject({ suppressed: 1, inserted: 1 });
});

test("a partition and its parent share their order, their purged keys and their history", async () => {
  await project.db.query(
    `create table whole (id integer primary key, v text) partition by range (id);
     create table part partition of whole default`,
  );
  project.setFeeds({ part: { table: "part" }, whole: { table: "whole", purgeWhen: { v: "gone" } } });
  const early = await startWaiting("part", "part", "id,v\n1,early\n2,early\n");
  const later = await project.start(project.send("whole", "id,v\n1,later\n2,gone\n"));
  await project.until(later, { state: "queued", behind: early });
  await cancel(project.services, early);
  await project.follow(later);
  project.write("part/a.csv.tok");
  expect(await replayed(early)).toMatchObject({ ...heldFor("arrived later"), counts: { suppressed: 1 } });
});

test.each([
  ["renamed", "alter table OLD rename to NEW"],
  ["made anew", "drop table OLD; create table OLD (id integer primary key, v text)"],
])("a purged key stays away from a table that was %s", async (_, change) => {
  const table = await project.table();
  const early = await leftBehind(table, numbered(1, 2));
  await project.run(`${table}_purge`, "id\n1\n");
  await project.db.query(change.replaceAll("OLD", table).replace("NEW", `${table}_new`));
  if (change.includes("NEW")) project.setFeeds({ [table]: { table: `${table}_new` } });
  expect((await replayed(early)).counts).toMatchObject({ suppressed: 1, inserted: 1 });
});

test("a table that is dropped while its delivery is held is named", async () => {
  const table = await project.table();
  const early = await leftBehind(table, numbered(1, 1));
  await project.run(table, numbered(2, 2));
  await replayed(early);
  await project.db.query(`drop table ${table}`);
  expect((await approved(early)).error).toEqual({
    code: "table-unfit",
    message: expect.stringContaining("was dropped"),
  });
});
