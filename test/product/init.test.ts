import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { parquetWriteBuffer } from "hyparquet-writer";
import { afterAll, beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { startFiles } from "../../src/client/start.js";
import { defaultFeed, loadSettings } from "../../src/config/index.js";
import { proposeTable } from "../../src/proposal/index.js";
import { Project } from "../support/project.js";
import { numbered } from "../support/sender.js";

let project: Project;
beforeAll(async () => void (project = await Project.create()));
afterAll(() => project.close());

let folders = 0;

/** Runs `lading init` for a folder that has no settings yet. */
async function init(...args: string[]) {
  const config = join(project.folder, `new${++folders}`, "lading.yaml");
  const { status, json } = await project.lading("init", "--config", config, "--json", ...args);
  expect(json).toMatchObject({ written: true });
  expect(status).toBe(0);
  return { ...json, text: readFileSync(config, "utf8"), feeds: (await loadSettings(config)).feeds };
}

/** Creates the proposed table, and loads the file under the proposed feed. */
async function loadAsProposed(name: string, content: string | Uint8Array, ...args: string[]) {
  const file = project.write(name, content);
  const { createTable, feed, text } = await init("--from", file, ...args);
  await project.db.query(createTable);
  project.setFeeds(parse(text).feeds);
  const receipt = await project.follow((await startFiles(project.services, [file], feed)).id);
  expect(receipt).toMatchObject({ error: null, counts: { rejected: 0, inserted: receipt.counts.read } });
  return (createTable as string).replace(/\s+/g, " ");
}

const propose = (content: string) => proposeTable(project.write("values.csv", content), defaultFeed("f", "t"));

test("with no arguments it writes valid settings that name the JSON Schema, and never overwrites", async () => {
  const { config, text } = await init();
  const schema = join(config, "..", /\$schema=(.*)/.exec(text)![1]!);
  expect(JSON.parse(readFileSync(schema, "utf8")).properties).toHaveProperty("feeds");
  expect(existsSync(join(config, "../inbox"))).toBe(true);

  writeFileSync(config, "# mine");
  expect(await project.lading("init", "--config", config)).toMatchObject({ status: 2 });
  const proposed = await project.lading("init", "--config", config, "--from", project.write("a.csv", numbered(1, 2)));
  expect(proposed).toMatchObject({ status: 0, stdout: expect.stringContaining('create table if not exists "a"') });
  expect(readFileSync(config, "utf8")).toBe("# mine");
});

test("--table follows the table's keys, and keeps its names out of the YAML's syntax", async () => {
  await project.db.query(
    `create table "Order: #1" ("null" text unique, "a\nnotify: x" text, modified_at timestamptz);
     create table events (at timestamptz)`,
  );
  const orders = await init("--table", "Order: #1");
  expect(orders.feeds.get("order_1")).toMatchObject({ table: "Order: #1", action: "upsert", key: ["null"] });
  expect(orders.feeds.get("order_1_purge")).toMatchObject({ action: "purge", key: ["null"] });
  expect(orders.text).toContain("# version: modified_at");
  expect([...(await init("--table", "events")).feeds.values()]).toMatchObject([{ action: "append" }]);
});

test.each([
  ["bigint", "1", "-20", '""'],
  ["numeric", "1", "2.50", "99999999999999999999"],
  ["boolean", "true", "FALSE"],
  ["date", "2027-01-15"],
  ["time", "14:30:00.5"],
  ["timestamp", "2027-01-15 02:00:00"],
  ["timestamptz", "2027-01-15T02:00:00.123Z", "2027-01-15T02:00:00+01:00"],
  ["uuid", "123e4567-e89b-12d3-a456-426614174000"],
  ["text", "1", "007"],
  ["text", "+15551234"],
  ["text", "1e5"],
  ["text", "Y", "N"],
  ["text", "2027-02-30"],
  ["text", "01/02/2027"],
  ["text", "2027-01-15T02:00:00.1234567Z"],
  ["text", "2027-01-15T02:00:00Z", "2027-01-15T02:00:00"],
  ["text", ""],
])("%s is proposed for %s %s", async (type, ...values) => {
  const { columns } = await propose(`a,v\n${values.map((value) => `a,${value}\n`).join("")}`);
  expect(columns[1]).toEqual({ name: "v", type });
});

test("the whole file decides the types and the key", async () => {
  const records = numbered(1, 150_000, "1");
  expect(await propose(records)).toMatchObject({ key: ["id"], columns: [{ type: "bigint" }, { type: "bigint" }] });
  expect(await propose(`${records}1,01\n2\n`)).toMatchObject({
    key: [],
    columns: [{}, { type: "text" }],
    unreadable: 1,
  });
});

test("a proposal loads its CSV file, whatever its fields are called", async () => {
  const header = [
    "Cust No.",
    "",
    "order",
    "a b",
    "a_b",
    "xmin",
    "${env.HOME}",
    "Größe",
    "x".repeat(70),
    "x".repeat(71),
  ];
  const csv = `Export of today\n${header.join(";")}\n007;0;1;2;3;4;5;é;7;8\n`;
  const sql = await loadAsProposed("My Export.csv", Buffer.from(csv, "latin1"), "--encoding", "ISO-8859-1");
  expect(sql).toMatch(/"my_export" \( "cust_no" text, "order" bigint, .*primary key \("cust_no"\)/);
  expect(await project.rows("my_export")).toEqual(["007,1,2,3,4,5,é,7,8"]);
});

test("a proposal loads its compressed JSON file", async () => {
  const lines = '{"id":1,"n":9007199254740993,"e":1}\n{"id":2,"tags":["a\\\\b\\n"],"e":""}\n';
  expect(await loadAsProposed("j.jsonl.gz", gzipSync(lines), "--table", "public.Lines")).toBe(
    'create table if not exists "public"."Lines" ( "id" bigint, "n" bigint, "e" text, "tags" jsonb, primary key ("id") );',
  );
});

test("a proposal loads its Parquet file", async () => {
  const columnData = [
    { name: "price", data: [1.5, null] },
    { name: "soldAt", data: [new Date(0), new Date(1)] },
    { name: "raw", data: [Uint8Array.of(0, 255), null] },
  ];
  expect(await loadAsProposed("p.parquet", Buffer.from(parquetWriteBuffer({ columnData })))).toContain(
    '( "price" numeric, "sold_at" timestamptz, "raw" bytea )',
  );
});

test("--from says which line it takes for the header, unless that is the first", async () => {
  const notes = async (content: string) =>
    (await project.lading("init", "--from", project.write("t.csv", content))).stderr;
  expect(await notes("id,name\n1,a,\n2,b,\n")).toContain("Line 2 is taken for the header");
  expect(await notes("id,name\n1,a\n")).not.toContain("header");
});
