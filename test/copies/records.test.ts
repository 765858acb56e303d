import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { findProgram } from "../../src/dev/programs.js";
import type { Receipt } from "../../src/domain/receipt.js";
import { Project } from "../support/project.js";
import { numbered } from "../support/sender.js";
import { ingestCopy, newLake } from "./lakes.js";

let sender: Project;
let receiver: Project;
beforeAll(async () => {
  [sender, receiver] = await Promise.all([Project.create({ worker: false }), Project.create()]);
  const oddities = [
    "datestyle = 'SQL, DMY'",
    "timezone = 'Asia/Kathmandu'",
    "extra_float_digits = -3",
    "bytea_output = 'escape'",
    "intervalstyle = 'sql_standard'",
  ];
  const [{ name }] = await sender.db.query("select current_database() as name");
  for (const setting of oddities) await sender.db.query(`alter database "${name}" set ${setting}`);
  await sender.startService("worker");
});
afterAll(() => Promise.all([sender.close(), receiver.close()]));

/** The same table and feeds in both Ladings, of which the first writes copies. */
async function twinTables(
  format: string,
  columns = "id integer primary key, v text",
  feed: object = {},
  copyTo: object = {},
): Promise<string> {
  const lake = newLake(format, copyTo);
  const table = await sender.table(columns, { ...feed, copyTo: lake });
  sender.setFeeds({ [`${table}_purge`]: { table, action: "purge", copyTo: lake } });
  await receiver.db.query(`create table ${table} (${columns})`);
  receiver.setFeeds({ [table]: { table, ...feed }, [`${table}_purge`]: { table, action: "purge" } });
  return table;
}

async function rowsOf(project: Project, table: string): Promise<string[]> {
  return project.services.db.transaction(async (tx) => {
    await tx.run("set local timezone = 'UTC'; set local extra_float_digits = 3; set local bytea_output = 'hex'");
    return (await tx.rows<{ row: string }>(`select t::text as row from ${table} t order by 1`)).map(({ row }) => row);
  });
}

/** Sends a delivery, passes its copy on, and expects both tables to be the same. */
async function passOn(table: string, files: Parameters<Project["run"]>[1]) {
  const sent = await sender.run(table, files);
  expect(sent).toMatchObject({ state: "published", error: null });
  expect(sent.warnings.join()).not.toContain("copy");
  const received = await ingestCopy(receiver, sent);
  expect(received).toMatchObject({ state: "published", error: null });
  expect(await rowsOf(receiver, table)).toEqual(await rowsOf(sender, table));
  return { sent, received };
}

const jsonLines = (...records: object[]) => ({
  content: records.map((record) => `${JSON.stringify(record)}\n`).join(""),
  recordCount: records.length,
});

const everyType = `id bigint primary key, small smallint, whole integer, price numeric(12,2), wide numeric(38,10), free numeric,
  single real, double float8, flag boolean, day date, clock time, wall timestamp, instant timestamptz, uuid uuid,
  bytes bytea, doc jsonb, raw json, tags text[], prices numeric(5,2)[], span interval, "Odd, name" text`;

const everyValue = jsonLines(
  {
    ...{ id: "9223372036854775807", small: -32768, whole: 2147483647, price: "-0.05" },
    ...{ wide: "-1234567890123456789012345678.0123456789", free: "1.500", single: 0.1, double: 0.30000000000000004 },
    ...{ flag: true, day: "0001-02-03", clock: "23:59:59.999999", wall: "9999-12-31 23:59:59.999999" },
    ...{
      instant: "1969-12-31T23:59:59.000001+01:00",
      uuid: "123e4567-e89b-12d3-a456-426614174000",
      bytes: "\\x00ff5c",
    },
    ...{ doc: { a: [1, "é"] }, raw: "text", tags: ["a,b", null, "", "NULL"], prices: [1.5], span: "-1 day 2 hours" },
    "Odd, name": ' "quoted",\r\n\\N 😀 ',
  },
  { id: 2, tags: [], "Odd, name": "" },
  { id: 3, "Odd, name": null },
);

describe.each(["csv", "parquet"])("another Lading gets the same table from %s", (format) => {
  test("with every type, whatever the server's settings", async () => {
    const { received } = await passOn(await twinTables(format, everyType), { "a.jsonl": everyValue });
    expect(received.counts).toMatchObject({ declared: 3, inserted: 3 });
  });

  test("with values that no Parquet type holds", async () => {
    const table = await twinTables(format, "id integer primary key, grid integer[]");
    await passOn(table, 'id,grid\n1,"{{1,2},{3,4}}"\n2,{5}\n');
  });

  test("with a record that is nothing but a Ctrl-Z", async () => {
    const { received } = await passOn(await twinTables(format, "id text primary key"), {
      "a.jsonl": jsonLines({ id: "\x1A" }),
    });
    expect(received.counts).toMatchObject({ inserted: 1 });
  });

  test("with repeated keys across chunks, and without rejects", async () => {
    const table = await twinTables(
      format,
      "id integer primary key, v text check (v <> 'bad')",
      { maxRejects: 2 },
      { chunkSize: 200 },
    );
    const { sent, received } = await passOn(table, `${numbered(1, 100)}x,a\n101,bad\n1,last\n`);
    expect(sent.copies.length).toBeGreaterThan(1);
    expect(received.counts).toMatchObject({ declared: 101, inserted: 100, superseded: 1, rejected: 0 });
  });

  test("with purges, by a field, by a column and by a feed", async () => {
    const table = await twinTables(format, "id integer primary key, gone boolean", {
      purgeWhen: { op: ["D", "X"], gone: "Y" },
    });
    await passOn(table, "id,gone,op\n1,N,U\n2,Y,U\n3,N,D\n4,,U\n");
    const purge = { content: "id\n2\n", processType: `${table}_purge` };
    const { received } = await passOn(table, { "a.csv": "id,gone,op\n1,Y,X\n5,N,U\n", "b.csv": purge });
    expect(received.counts).toMatchObject({ deleted: 2, inserted: 1 });
  });

  test("with columns that a file or a record lacks", async () => {
    const table = await twinTables(
      format,
      "id integer primary key, a text default 'new', b text, twice integer generated always as (id * 2) stored",
    );
    await passOn(table, "id,a,b\n1,a,b\n2,a,b\n3,a,b\n");
    await passOn(table, {
      "a.csv": "id,b\n1,B\n",
      "b.jsonl": jsonLines({ id: 2, a: null }, { id: 3, b: "B" }, { id: 4 }),
    });
    expect(await receiver.rows(table)).toEqual(["1,a,B,2", "2,,b,4", "3,a,B,6", "4,new,,8"]);
  });

  test("with appended records that hold nothing", async () => {
    const table = await twinTables(format, "v text default 'new'", { action: "append" });
    await passOn(table, { "a.jsonl": jsonLines({ v: null }, { v: "" }, { v: " " }, { v: " a " }, {}) });
  });

  test("with a replace that leaves no row", async () => {
    const table = await twinTables(format, undefined, { action: "replace" });
    await passOn(table, numbered(1, 2));
    expect((await passOn(table, "id,v\n")).received.removedRows).toBe(2);
  });
});

async function inDuckDb({ copies }: Receipt) {
  const duckdb = await findProgram({ name: "duckdb", condaPackage: "duckdb-cli" });
  const query = (sql: string) =>
    JSON.parse(
      execFileSync(duckdb, ["-json", "-c", `set autoinstall_known_extensions = false; ${sql}`], {
        encoding: "utf8",
        env: { TZ: "UTC", HOME: sender.folder },
      }),
    );
  return { file: `'${join(copies[0]!.lake, copies[0]!.name)}'`, query };
}

test("DuckDB reads a file of several row groups, with texts that repeat and others that do not", async () => {
  const table = await twinTables("parquet", "id integer primary key, few text, many text, long text");
  const records = Array.from(
    { length: 80_000 },
    (_, id) => `${id},${id % 1_500 || ""},m${id},${"x".repeat(100)}${id}\n`,
  );
  const { file, query } = await inDuckDb(await sender.run(table, `id,few,many,long\n${records.join("")}`));
  const digest = "select md5(string_agg(concat_ws('|', id, few, many, long), ',' order by id)) as digest from";
  expect(query(`${digest} ${file}`)).toEqual(await sender.db.query(`${digest} ${table}`));
  expect(query(`select num_row_groups as n from parquet_file_metadata(${file})`)).toEqual([{ n: 3 }]);
  expect(query(`select id from ${file} where many = 'm79999'`)).toEqual([{ id: 79_999 }]);
});

test("DuckDB reads the table's types and the exact values", async () => {
  const { file, query } = await inDuckDb(
    await sender.run(await twinTables("parquet", everyType), { "a.jsonl": everyValue }),
  );
  const [types] = query(`select typeof(columns(*)) from ${file} limit 1`);
  const [full, empty, absent] = query(`select columns(*)::text from ${file}`);
  expect(Object.fromEntries(Object.keys(full).map((name) => [name, [types[name], full[name]]]))).toEqual({
    id: ["BIGINT", "9223372036854775807"],
    small: ["SMALLINT", "-32768"],
    whole: ["INTEGER", "2147483647"],
    price: ["DECIMAL(12,2)", "-0.05"],
    wide: ["DECIMAL(38,10)", "-1234567890123456789012345678.0123456789"],
    free: ["VARCHAR", "1.500"],
    single: ["FLOAT", "0.1"],
    double: ["DOUBLE", "0.30000000000000004"],
    flag: ["BOOLEAN", "true"],
    day: ["DATE", "0001-02-03"],
    clock: ["TIME", "23:59:59.999999"],
    wall: ["TIMESTAMP", "9999-12-31 23:59:59.999999"],
    instant: ["TIMESTAMP WITH TIME ZONE", "1969-12-31 22:59:59.000001+00"],
    uuid: ["UUID", "123e4567-e89b-12d3-a456-426614174000"],
    bytes: ["BLOB", "\\x00\\xFF\\x5C"],
    doc: ["JSON", '{"a": [1, "é"]}'],
    raw: ["JSON", '"text"'],
    tags: ["VARCHAR[]", "['a,b', NULL, '', 'NULL']"],
    prices: ["DECIMAL(5,2)[]", "[1.50]"],
    span: ["VARCHAR", "P-1DT2H"],
    "Odd, name": ["VARCHAR", ' "quoted",\r\n\\N 😀 '],
  });
  expect([empty, absent]).toMatchObject([
    { tags: "[]", "Odd, name": "" },
    { tags: null, "Odd, name": null },
  ]);
  expect(query(`select distinct compression from parquet_metadata(${file})`)).toEqual([{ compression: "SNAPPY" }]);
  expect(query(`select small from ${file} where wide < 0 and price < 0 and day < '1000-01-01'`)).toHaveLength(1);
});
