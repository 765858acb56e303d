import { afterAll, beforeAll, expect, test } from "vitest";
import { Project } from "../support/project.js";
import { numbered } from "../support/sender.js";

let project: Project;
beforeAll(async () => void (project = await Project.create()));
afterAll(() => project.close());

const rejectsOf = (id: string) =>
  project.db.query(
    `select record::int, line::int, "column", reason from lading.rejects where delivery_id = $1 order by file_index, record`,
    [id],
  );
const rejected = async (id: string) => (await rejectsOf(id)).map(({ record, column }) => `${record} ${column}`);

test("quoted names, another schema, a composite key and columns named like Lading's own", async () => {
  await project.db.query(`create schema "Sales"; create table "Sales"."Order; Lines" (
    "Order No" int, position int, "se""lect" text, outcome text, line text, primary key ("Order No", position))`);
  project.setFeeds({ lines: { table: 'Sales."Order; Lines"', columns: { 'se"lect': "Item" } } });
  await project.run("lines", "order_no,Position,Item,outcome,line\n1,1,a,x,y\n1,2,b,x,y\n");
  const { counts } = await project.run("lines", "order_no,Position,Item,outcome,line\n1,2,c,x,y\n1,1,a,x,y\n");
  expect(counts).toMatchObject({ updated: 1, unchanged: 1 });
  expect(await project.rows('"Sales"."Order; Lines"')).toEqual(["1,1,a,x,y", "1,2,c,x,y"]);
});

test("every kind of column loads, and then compares as unchanged", async () => {
  await project.db.query(
    "create type mood as enum ('up', 'down'); create domain code as varchar(3) check (value ~ '^[A-Z]+$')",
  );
  const table =
    await project.table(`id bigint generated always as identity primary key, m mood, c code, cs code[], n integer[],
    u uuid, b bytea, j json, jb jsonb, i inet, span interval, pad char(4), num numeric, f real, at timestamptz, cash money,
    twice bigint generated always as (id * 2) stored, serial_no serial, p point`);
  const content = `id,m,c,cs,n,u,b,j,jb,i,span,pad,num,f,at,cash,p
7,up,AB,"{A,B}","[1,2]",6ba7b810-9dad-11d1-80b4-00c04fd430c8,\\x00ff,"{""a"": 1.10}",[1.10],10.0.0.1,2 days,x,1.50,0.1,2026-03-04T05:06:07+02:00,1.25,"(1,2)"\n`;
  expect(await project.run(table, content)).toMatchObject({ state: "published", counts: { inserted: 1 } });
  expect(
    await project.rows(
      table,
      "id, m, cs, n, b, jb, i, span, num, f, at at time zone 'UTC', cash::numeric, twice, serial_no",
    ),
  ).toEqual(['7,up,"{A,B}","{1,2}","\\\\x00ff",[1.10],10.0.0.1,"2 days",1.50,0.1,"2026-03-04 03:06:07",1.25,14,1']);
  expect((await project.run(table, content)).counts).toMatchObject({ unchanged: 1 });
  expect((await project.run(table, content.replace("1.50", "1.5"))).counts).toMatchObject({ updated: 1 });
  expect(await rejected((await project.run(table, "id,c\n8,ab\n")).id)).toEqual(["1 c"]);
});

test("a value of a type that only Postgres knows is rejected, and never cut to fit", async () => {
  const table = await project.table("id integer primary key, ip inet, bits bit(3)", { maxRejects: 9 });
  const { id, counts } = await project.run(table, "id,ip,bits\n1,10.0.0.1,101\n2,nowhere,101\n3,,10101\n");
  expect(counts).toMatchObject({ read: 3, inserted: 1, rejected: 2 });
  expect(await rejected(id)).toEqual(["2 ip", "3 bits"]);
});

const eight = "id,v\n1,1\n2,-1\n3,\n4,4\n5,5\n6,6\n7,7\n8,1\n";

test.each([1, 12, "8MB"])("NOT NULL, CHECK and unique are all named at a block size of %s", async (blockSize) => {
  const table = await project.table("id integer primary key, v integer not null unique check (v > 0)", { blockSize });
  const refused = await project.run(table, eight);
  expect(refused).toMatchObject({
    state: "failed",
    error: { code: "too-many-rejects" },
    counts: { inserted: 0, rejected: 3 },
  });
  expect(await rejectsOf(refused.id)).toMatchObject([
    { record: 2, line: 3, column: "v", reason: expect.stringContaining("v_check") },
    { record: 3, line: 4, column: "v", reason: expect.stringContaining("NOT NULL") },
    { record: 8, line: 9, column: "v", reason: expect.stringContaining("v_key") },
  ]);
  expect(await project.rows(table)).toEqual([]);

  project.setFeeds({ [table]: { table, blockSize, maxRejects: 3 } });
  const allowed = await project.run(table, eight);
  expect(allowed).toMatchObject({
    state: "published",
    counts: { read: 8, inserted: 5, rejected: 3 },
    files: [{ rejected: 3 }],
  });
});

test("unreadable values and broken constraints are reported together", async () => {
  const table = await project.table("id integer primary key, v numeric(8,2) check (v > 0)");
  const { id, error } = await project.run(table, "id,v\n1,1.005\n2,-1\n,3\n4,4\n");
  expect(await rejected(id)).toEqual(["1 v", "2 v", "3 id"]);
  expect(error?.message).toMatch(/3 of 4 records.*allows 0.*record 1 of .*, on line 2: column v/);
});

test("a unique value stays with the row that has it", async () => {
  const table = await project.table("id integer primary key, v text, w text", { maxRejects: "50%" });
  await project.db.query(
    `create unique index on ${table} (lower(v)) where v <> 'free'; insert into ${table} values (1, 'a'), (2, 'b')`,
  );
  const { id } = await project.run(table, "id,v,w\n3,A,\n4,b,\n2,b,changed\n5,free,\n6,free,\n");
  expect((await rejectsOf(id)).map(({ record }) => record)).toEqual([1, 2]);
  expect(await project.rows(table, "id")).toEqual(["1", "2", "5", "6"]);
});

test("an append into a table with a key rejects the repeats", async () => {
  const table = await project.table(undefined, { action: "append", maxRejects: 2 });
  await project.run(table, "id,v\n1,a\n");
  expect(await rejected((await project.run(table, "id,v\n1,b\n2,b\n2,c\n")).id)).toEqual(["1 id", "3 id"]);
  expect(await project.rows(table)).toEqual(["1,a", "2,b"]);
});

test("foreign keys reject orphans, the children of rejects, and parents still in use", async () => {
  const parents = await project.table("id integer primary key, v text not null", { maxRejects: 9 });
  const children = await project.table(
    `id integer primary key, parent integer references ${parents} deferrable initially deferred`,
    { maxRejects: 9 },
  );
  const { id } = await project.run(children, {
    "children.csv": "id,parent\n1,1\n2,2\n3,3\n4,\n",
    "parents.csv": { content: "id,v\n1,a\n2,\n", processType: parents },
  });
  expect(await rejected(id)).toEqual(["2 parent", "3 parent", "2 v"]);
  const purge = await project.run(`${parents}_purge`, "id\n1\n");
  expect(await rejectsOf(purge.id)).toMatchObject([{ reason: expect.stringContaining("still refer") }]);
});

test("rows may refer to others of their own table and delivery", async () => {
  const table = await project.table("id integer primary key, boss integer");
  await project.db.query(
    `alter table ${table} add foreign key (boss) references ${table}; insert into ${table} values (1, null)`,
  );
  expect((await project.run(table, "id,boss\n1,3\n2,3\n3,\n")).counts).toMatchObject({ inserted: 2, updated: 1 });
  expect((await project.run(`${table}_purge`, "id\n3\n1\n2\n")).counts).toMatchObject({ deleted: 3 });
});

test("partitions take their rows, and a record that none takes is a reject", async () => {
  await project.db.query(`create table parted (id int primary key, v text) partition by range (id);
    create table low partition of parted for values from (0) to (10);
    create table high partition of parted for values from (10) to (20)`);
  project.setFeeds({ parted: { table: "parted", maxRejects: 1 } });
  await project.run("parted", "id,v\n1,a\n11,a\n");
  const { id, counts } = await project.run("parted", "id,v\n1,a\n11,b\n99,c\n");
  expect(counts).toMatchObject({ unchanged: 1, updated: 1, rejected: 1 });
  expect(await rejectsOf(id)).toMatchObject([{ record: 3, reason: expect.stringContaining("partition") }]);
  expect(await project.rows("parted")).toEqual(["1,a", "11,b"]);
});

async function addTrigger(table: string, when: string, body: string) {
  await project.db.query(`create function f_${table}() returns trigger language plpgsql as $$ begin ${body} end $$;
    create trigger t ${when} on ${table} for each row execute function f_${table}()`);
}

test("a trigger may fill a NOT NULL column, even while another record is rejected", async () => {
  const table = await project.table("id integer primary key check (id > 0), v text not null", { maxRejects: 1 });
  await addTrigger(table, "before insert", "new.v := 'filled'; return new;");
  expect((await project.run(table, "id\n1\n-1\n")).counts).toMatchObject({ inserted: 1, rejected: 1 });
  expect(await project.rows(table)).toEqual(["1,filled"]);
});

test("a trigger that touches rows which the delivery then purges is no obstacle", async () => {
  const parents = await project.table("id integer primary key, v text");
  const children = await project.table(`id integer primary key, parent integer references ${parents}`);
  await project.db.query(`insert into ${parents} values (1, 'a'); insert into ${children} values (1, 1)`);
  await addTrigger(children, "after delete", `update ${parents} set v = 'touched'; return null;`);
  const receipt = await project.run(`${parents}_purge`, {
    "p.csv": "id\n1\n",
    "c.csv": { content: "id\n1\n", processType: `${children}_purge` },
  });
  expect(receipt).toMatchObject({ state: "published", removedRows: 2 });
});

test.each([
  ["skips a row", "if new.id = 2 then return null; end if; return new;", "took 1 of 2"],
  ["raises", "raise exception 'no %', new.v using errcode = '42000';", "SQLSTATE 42000"],
])("a trigger that %s fails the delivery, without its values", async (_, body, said) => {
  const table = await project.table();
  await addTrigger(table, "before insert", body);
  const { error } = await project.run(table, numbered(1, 2, "secret"));
  expect(error).toEqual({ code: "table-refused", message: expect.stringContaining(said) });
  expect(error?.message).not.toContain("secret");
  expect(await project.rows(table)).toEqual([]);
});

test("a first load rebuilds indexes, and the table comes out the same", async () => {
  const table = await project.table("id integer primary key with (fillfactor = 80), v text, w integer unique");
  await project.db
    .query(`create index ${table}_v on ${table} (v desc) where v <> ''; create index ${table}_noted on ${table} (w, v);
    comment on index ${table}_noted is 'kept'; create table ${table}_child (w integer references ${table} (w))`);
  const definition = () =>
    project.db.query(`select pg_get_indexdef(indexrelid) as index, indisprimary, obj_description(indexrelid) as comment,
      array(select conname || pg_get_constraintdef(oid) from pg_constraint where conindid = indexrelid order by 1) as constraints
      from pg_index where indrelid = '${table}'::regclass order by 1`);
  const keyOid = () => project.db.query(`select '${table}_pkey'::regclass::oid`);
  const before = { definition: await definition(), keyOid: await keyOid() };

  const { counts } = await project.run(table, `${numbered(1, 60_000)}1,again\n`);
  expect(counts).toMatchObject({ inserted: 60_000, superseded: 1 });
  expect(await definition()).toEqual(before.definition);
  expect(await keyOid()).not.toEqual(before.keyOid);
  expect(await project.db.query(`select v from ${table} where id = 1`)).toEqual([{ v: "again" }]);
});

test("a replace of every row does not take the table for an empty one, and lock it", async () => {
  const table = await project.table(undefined, { action: "replace" });
  await project.run(table, numbered(0, 0));
  const keyOid = () => project.db.query(`select '${table}_pkey'::regclass::oid`);
  const before = await keyOid();
  expect(await project.run(table, numbered(1, 60_000))).toMatchObject({ state: "published", removedRows: 1 });
  expect(await keyOid()).toEqual(before);
});

test("no result depends on the server's DateStyle or time zone", async () => {
  const other = await Project.create({ worker: false });
  const database = new URL(other.db.url).pathname.slice(1);
  await other.db.query(
    `alter database ${database} set datestyle = 'German, DMY'; alter database ${database} set timezone = 'Asia/Tokyo'`,
  );
  await other.startService("worker");
  const table = await other.table("id integer primary key, d date, at timestamptz");
  await other.run(table, "id,d,at\n1,2026/03/04,2026-03-04 05:06:07\n");
  expect(await other.rows(table, "to_char(d, 'YYYY-MM-DD'), extract(epoch from at)::bigint")).toEqual([
    "2026-03-04,1772600767",
  ]);
  await other.close();
});

test("a key that an inheriting table repeats fails the delivery, instead of being staged for ever", async () => {
  const table = await project.table();
  await project.db.query(
    `create table heir () inherits (${table}); insert into ${table} values (1); insert into heir values (1)`,
  );
  expect((await project.run(table, numbered(1, 1))).error?.code).toBe("table-unfit");
});

test.each(["id,code\n7,a\n", "id,code,v\n7,a,x\n"])("an identity that differs is a reject: %j", async (content) => {
  const table = await project.table("id integer generated always as identity, code text primary key, v text");
  await project.run(table, "code\na\n");
  expect(await rejected((await project.run(table, content)).id)).toEqual(["1 id"]);
});

test("the types that Postgres cuts without a word take only what fits", async () => {
  const table = await project.table('id integer primary key, n name, c "char"', { maxRejects: 2 });
  const { id } = await project.run(table, `id,n,c\n1,${"x".repeat(64)},a\n2,b,hello\n3,fits,c\n`);
  expect(await rejected(id)).toEqual(["1 n", "2 c"]);
  expect(await project.rows(table)).toEqual(["3,fits,c"]);
});

test.each([
  ["id integer primary key, v text, at integer", { action: "purge", key: ["v"], version: "at" }, "`version` needs"],
  ["v text, id text generated always as (upper(v)) stored primary key", {}, "Postgres generates id"],
])("a key that cannot do its work is refused at the start: %s", async (columns, feed, words) => {
  const { error } = await project.run(await project.table(columns, feed), numbered(1, 1));
  expect(error).toEqual({ code: "table-unfit", message: expect.stringContaining(words) });
});
