import { afterAll, beforeAll, expect, test } from "vitest";
import { Project } from "../support/project.js";
import { numbered } from "../support/sender.js";

let project: Project;
beforeAll(async () => void (project = await Project.create()));
afterAll(() => project.close());

test("an upsert inserts, updates and leaves equal rows unwritten", async () => {
  const table = await project.table();
  await project.run(table, "id,v\n1,a\n2,b\n");
  const [before] = await project.db.query(`select xmin::text from ${table} where id = 1`);

  const receipt = await project.run(table, { "a.csv": "id,v\n1,a\n2,B\n", "b.csv": "V,ID\nc,3\n" });

  expect(receipt).toMatchObject({ state: "published", error: null, warnings: [], removedRows: 0 });
  expect(receipt.counts).toEqual({
    ...{ declared: 3, read: 3, inserted: 1, updated: 1, unchanged: 1, deleted: 0 },
    ...{ notFound: 0, superseded: 0, suppressed: 0, rejected: 0 },
  });
  expect(receipt.files).toEqual([
    { name: "a.csv", size: 13, declared: 2, read: 2, rejected: 0 },
    { name: "b.csv", size: 9, declared: 1, read: 1, rejected: 0 },
  ]);
  expect(await project.rows(table)).toEqual(["1,a", "2,B", "3,c"]);
  expect(await project.db.query(`select xmin::text from ${table} where id = 1`)).toEqual([before]);
  expect(await project.stagingTables()).toEqual([]);
});

test.each([1, 12, "8MB"])("of repeated keys the last wins, at a block size of %s", async (blockSize) => {
  const table = await project.table(undefined, { blockSize });
  const receipt = await project.run(table, "id,v\n1,old\n2,old\n2,new\n1,new\n");
  expect(receipt.counts).toMatchObject({ read: 4, inserted: 2, superseded: 2 });
  expect(await project.rows(table)).toEqual(["1,new", "2,new"]);
});

test("a large file is staged in chunks, and no quoted line break is torn", async () => {
  const table = await project.table(undefined, { blockSize: 200 });
  const content = `id,v\n${Array.from({ length: 500 }, (_, id) => `${id},"top\n9999,fake"\n`).join("")}`;
  const { id, counts } = await project.run(table, { "big.csv": { content, recordCount: 500 } });
  expect(counts).toMatchObject({ read: 500, inserted: 500 });
  expect(await project.db.query(`select distinct v from ${table}`)).toEqual([{ v: "top\n9999,fake" }]);
  const [{ chunks }] = await project.db.query("select chunks::int from lading.files where delivery_id = $1", [id]);
  expect(chunks).toBeGreaterThan(5);
});

test("an append keeps repeated records, in a table without a key", async () => {
  const table = await project.table("id integer, v text", { action: "append" });
  await project.run(table, "id,v\n1,a\n1,a\n");
  expect((await project.run(table, "id,v\n1,a\n")).counts).toMatchObject({ inserted: 1 });
  expect(await project.rows(table)).toEqual(["1,a", "1,a", "1,a"]);
});

test("a purge counts what it found, and needs only the key", async () => {
  const table = await project.table("id integer primary key, v text not null");
  await project.run(table, numbered(1, 3));
  const receipt = await project.run(`${table}_purge`, "id\n1\n9\n1\n");
  expect(receipt).toMatchObject({ removedRows: 1, warnings: [], counts: { deleted: 1, notFound: 1, superseded: 1 } });
  expect(await project.rows(table)).toEqual(["2,a", "3,a"]);
});

test("a purge by a key that rows share counts records and rows apart", async () => {
  const table = await project.table();
  project.setFeeds({ by_v: { table, action: "purge", key: ["v"] } });
  await project.run(table, "id,v\n1,x\n2,x\n3,y\n");
  expect(await project.run("by_v", "v\nx\nz\n")).toMatchObject({ removedRows: 2, counts: { deleted: 1, notFound: 1 } });
  expect(await project.rows(table)).toEqual(["3,y"]);
});

test("a replace removes the keys that are absent, and their unique values are free at once", async () => {
  const table = await project.table("id integer primary key, v text unique", { action: "replace" });
  await project.run(table, "id,v\n1,a\n2,b\n");
  const receipt = await project.run(table, "id,v\n2,b\n3,a\n");
  expect(receipt).toMatchObject({ removedRows: 1, counts: { inserted: 1, unchanged: 1, deleted: 0 } });
  expect(await project.rows(table)).toEqual(["2,b", "3,a"]);
});

test("purgeWhen turns some records of a file into purges", async () => {
  const table = await project.table(undefined, { purgeWhen: { op: "D" } });
  await project.run(table, "op,id,v\nU,1,a\nU,2,b\n");
  const { counts } = await project.run(table, "op,id,v\nD,1,\nU,3,c\nD,2,\nU,2,back\nU,4,d\nD,4,\n");
  expect(counts).toMatchObject({ inserted: 1, updated: 1, deleted: 1, notFound: 1, superseded: 2 });
  expect(await project.rows(table)).toEqual(["2,back", "3,c"]);
});

test("one delivery loads parents first and purges them last, whatever the manifest's order", async () => {
  const parents = await project.table();
  const children = await project.table(`id integer primary key, parent integer not null references ${parents}`);
  await project.run(parents, "id,v\n1,a\n");
  await project.run(children, "id,parent\n10,1\n");

  const receipt = await project.run(children, {
    "gone-parents.csv": { content: "id\n1\n", processType: `${parents}_purge` },
    "children.csv": "id,parent\n20,2\n",
    "gone-children.csv": { content: "id\n10\n", processType: `${children}_purge` },
    "parents.csv": { content: "id,v\n2,b\n", processType: parents },
  });

  expect(receipt).toMatchObject({ state: "published", counts: { inserted: 2, deleted: 2 } });
  expect([await project.rows(parents), await project.rows(children)]).toEqual([["2,b"], ["20,2"]]);
});

test("the highest version wins whole, and never loses to an older record", async () => {
  const table = await project.table("id integer primary key, v text, at integer", { version: "at" });
  await project.run(table, "id,v,at\n1,stored,5\n2,stored,5\n");
  const { counts } = await project.run(table, "id,v,at\n1,older,4\n2,newest,9\n2,newer,7\n3,first,1\n3,last,1\n");
  expect(counts).toMatchObject({ inserted: 1, updated: 1, superseded: 3 });
  expect(await project.rows(table)).toEqual(["1,stored,5", "2,newest,9", "3,last,1"]);
});

test("a purge without a version beats the records before it, and loses to those after", async () => {
  const table = await project.table("id integer primary key, v text, at integer", { version: "at" });
  await project.run(table, {
    "1.csv": "id,v,at\n1,a,9\n2,a,9\n",
    "2.csv": { content: "id\n1\n2\n", processType: `${table}_purge` },
    "3.csv": "id,v,at\n2,b,1\n",
  });
  expect(await project.rows(table)).toEqual(["2,b,1"]);
});

test("a column that a file lacks keeps its value or takes its default, file by file", async () => {
  const table = await project.table("id integer primary key, v text, w text default 'default'");
  await project.run(table, "id,v,w\n1,a,kept\n2,a,cleared\n");
  const receipt = await project.run(table, { "a.csv": "id,v\n1,b\n3,b\n", "b.csv": "id,v,w\n2,b,\n4,b,\n" });
  expect(await project.rows(table)).toEqual(["1,b,kept", "2,b,", "3,b,default", "4,b,"]);
  expect(receipt.warnings).toEqual([expect.stringContaining("lack w")]);
});

test("a delivery of no records publishes nothing", async () => {
  const table = await project.table();
  expect(await project.run(table, "id,v\n")).toMatchObject({ state: "published", counts: { declared: 0, read: 0 } });
  expect(await project.run(table, {})).toMatchObject({ state: "published", files: [] });
});

test.each(["id integer primary key, deleted boolean", "id integer primary key"])(
  "purgeWhen takes a boolean in any spelling: %s",
  async (columns) => {
    const table = await project.table(columns, { purgeWhen: { deleted: true } });
    const { counts } = await project.run(table, "id,deleted\n1,true\n2,TRUE\n3,t\n4,1\n5,FALSE\n6,\n");
    expect(counts).toMatchObject({ notFound: 4, inserted: 2 });
  },
);

test("a field of purgeWhen that may be among the ignored ones is a warning", async () => {
  const table = await project.table(undefined, { purgeWhen: { op: "D" }, otherFields: "ignore" });
  const { warnings } = await project.run(table, "id,v,operation\n1,a,D\n");
  expect(warnings).toEqual([expect.stringContaining("lack the field op of purgeWhen")]);
});
