import { appendFileSync, existsSync, readFileSync, renameSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { Project } from "../support/project.js";
import { manifestXml, numbered } from "../support/sender.js";

let project: Project;
beforeAll(async () => {
  const sources = {
    inbox: { url: "./inbox", pollEvery: "300ms" },
    kept: { url: "./inbox/.kept", afterPickup: "keep" },
  };
  project = await Project.create({ settings: { sources } });
  project.write(".kept/.exists");
  await project.startService("listen");
});
afterAll(() => project.close());

const waitsFor = (words: string) => ({ state: "waiting", pending: [{ waitingFor: expect.stringContaining(words) }] });
const closed = { state: "published", closedAt: expect.any(String) };

test("files are staged as their tokens land, in any order, and published together", async () => {
  const table = await project.table();
  const files = { "a.csv": numbered(1, 2), "sub/b.csv": numbered(3, 5) };
  project.write("any/manifest.xml", manifestXml(table, files));
  const [id] = await project.noticed(table);
  project.write("any/sub/b.csv", files["sub/b.csv"]);
  project.write("any/sub/b.csv.done");
  await project.until(id, { ...waitsFor("has not arrived"), counts: { read: 3 } });
  expect(await project.rows(table)).toEqual([]);

  project.write("any/a.csv", files["a.csv"]);
  await project.until(id, waitsFor("a.csv.tok"));
  expect((await project.lading("status", id)).stdout).toMatch(
    /a\.csv waits for a new token.*13 of 13 bytes.*\nIt fails at/,
  );
  project.write("any/a.csv.tok");
  await project.until(id, { ...closed, counts: { inserted: 5 } });
  expect(project.list(`archive/${id}/any/sub`)).toEqual(["b.csv", "b.csv.done"]);
});

test("a token that came early releases the file only at its full size", async () => {
  const table = await project.table("id integer primary key, amt integer");
  utimesSync(project.write("early/a.csv.tok"), 1, 1);
  const file = project.write("early/a.csv", "id,amt\n1,10\n2,2");
  project.write("early/manifest.xml", manifestXml(table, { "a.csv": "id,amt\n1,10\n2,250\n" }));
  const [id] = await project.noticed(table);
  await project.until(id, waitsFor("15 of 18 bytes"));
  appendFileSync(file, "50\n");
  await project.until(id, closed);
  expect(await project.rows(table)).toEqual(["1,10", "2,250"]);
});

test.each(["manifest", "stable"])("ready: %s needs no token", async (ready) => {
  const table = await project.table(undefined, { ready, stableFor: "300ms" });
  project.send(table, numbered(1, 2), { tokens: false });
  await project.until((await project.noticed(table))[0], { ...closed, counts: { inserted: 2 } });
});

test("a manifest that is being written is waited for, and foreign XML is reported once", async () => {
  const table = await project.table();
  // The shared listener starts over for the new table at some point, and then reports everything again.
  const own = await project.startService("listen");
  onTestFinished(() => void own.child.kill());
  const files = { "a.csv": numbered(1, 1), "b.csv": numbered(2, 2) };
  for (const [name, content] of Object.entries(files)) project.write(`half/${name}`, content);
  for (const name of Object.keys(files)) project.write(`half/${name}.tok`);
  const xml = manifestXml(table, files);
  const cut = xml.indexOf("</file>") + 7;
  const manifest = project.write("half/manifest.xml", xml.slice(0, cut));
  project.write("half/other.xml", "<invoice/>");
  await expect.poll(() => own.stderr).toContain("half/other.xml is XML, but no manifest");

  appendFileSync(manifest, xml.slice(cut));
  await project.until((await project.noticed(table))[0], { ...closed, counts: { inserted: 2 } });
  expect(own.stderr.match(/other\.xml is XML/g)).toHaveLength(1);
  expect(project.list("half")).toEqual(["other.xml"]);
});

test("manifests noticed together go by their time, and an old time is no reason to miss one", async () => {
  const table = await project.table();
  for (const [directory, time] of Object.entries({ a: 3000, b: 1000, c: 2000 })) {
    utimesSync(
      project.send(table, { [`${directory}.csv`]: `id,v\n1,${directory}\n` }, { directory: `.batch/${directory}` }),
      time,
      time,
    );
  }
  renameSync(join(project.inbox, ".batch"), join(project.inbox, "batch"));
  const receipts = [];
  for (const id of await project.noticed(table, 3)) receipts.push(await project.until(id, closed));
  expect(receipts.map(({ files }) => files[0].name)).toEqual(["b.csv", "c.csv", "a.csv"]);
  expect(await project.rows(table)).toEqual(["1,a"]);
});

test("a new version of a manifest ends the delivery that still waits", async () => {
  const table = await project.table();
  project.send(table, { "a.csv": numbered(1, 1) }, { directory: "twice", tokens: false });
  await project.until((await project.noticed(table))[0], waitsFor("token"));
  project.send(table, { "b.csv": numbered(2, 2) }, { directory: "twice" });
  const [first, second] = await project.noticed(table, 2);
  await project.until(first, { state: "cancelled" });
  await project.until(second, closed);
  expect(await project.rows(table)).toEqual(["2,a"]);
});

test("under the same names every night, yesterday's token never releases today's file", async () => {
  const table = await project.table();
  project.send(table, { "a.csv": "id,v\n1,mon\n" }, { directory: ".kept" });
  await project.until((await project.noticed(table))[0], closed);

  project.send(table, { "a.csv": "id,v\n1,tue\n" }, { directory: ".kept", tokens: false });
  const [, today] = await project.noticed(table, 2);
  await project.until(today, waitsFor("a new token"));
  project.write(".kept/a.csv.tok");
  await project.until(today, closed);
  expect(await project.rows(table)).toEqual(["1,tue"]);
  expect((await project.lading("run", "inbox/.kept/manifest.xml", "--json")).json.id).toBe(today);
});

test("a file that is mended while another is awaited is staged again", async () => {
  const table = await project.table();
  project.send(table, { "a.csv": "id,v\n1,old\n", "b.csv": "id,v\n2,b\n" }, { directory: "again", tokens: false });
  project.write("again/a.csv.tok");
  const [id] = await project.noticed(table);
  await project.until(id, { state: "waiting", counts: { read: 1 } });
  project.write("again/a.csv", "id,v\n1,new\n");
  for (const name of ["a", "b"]) project.write(`again/${name}.csv.tok`);
  await project.until(id, { ...closed, counts: { read: 2, inserted: 2 } });
  expect(await project.rows(table)).toEqual(["1,new", "2,b"]);
});

test("the listener replays a delivery whose last token comes late, or whose file is mended", async () => {
  const table = await project.table(undefined, { tokenTimeout: "500ms" });
  project.send(table, { "a.csv": "id,v\nx,a\n" }, { directory: "late", tokens: false });
  const [id] = await project.noticed(table);
  await project.until(id, { state: "failed", error: { code: "not-ready" } });
  project.write("late/a.csv.tok");
  await project.until(id, { state: "failed", attempt: 2, error: { code: "too-many-rejects" } });
  project.write("late/a.csv", "id,v\n1,a\n");
  await project.until(id, { ...closed, attempt: 3 });
});

const corpus = "../shared/corpora/legislators-historical.csv";

test("12,230 real records arrive cell for cell, and a purge balances", async ({ skip }) => {
  skip(!existsSync(corpus), `${corpus} is absent`);
  const [header, ...lines] = readFileSync(corpus, "utf8").trimEnd().split("\r\n");
  const names = header.split(",");
  const types = {
    birthday: "date",
    district: "integer",
    senate_class: "smallint",
    govtrack_id: "bigint",
    bioguide_id: "text primary key",
  };
  const table = await project.table(names.map((name) => `${name} ${types[name] ?? "text"}`).join(), {
    blockSize: "100KB",
  });
  const part = (from: number, to?: number) => `${[header, ...lines.slice(from, to)].join("\r\n")}\r\n`;
  const files = { "0.csv": part(0, 4000), "1.csv": part(4000, 9000), "2.csv": part(9000) };
  project.send(table, files, { directory: "congress", tokens: false });
  const [id] = await project.noticed(table);
  for (const [name, read] of [
    ["2", 3230],
    ["0", 7230],
    ["1", 12_230],
  ]) {
    project.write(`congress/${name}.csv.tok`);
    await project.until(id, { counts: { read } });
  }
  await project.until(id, { ...closed, counts: { declared: 12_230, inserted: 12_230 } });

  const byId = (a, b) => (a.bioguide_id < b.bioguide_id ? -1 : 1);
  const sent = parse(readFileSync(corpus), { columns: true }).sort(byId);
  const stored = await project.db.query(
    `select ${names.map((name) => `coalesce(${name}::text, '') as ${name}`)} from ${table}`,
  );
  expect(stored.sort(byId)).toEqual(sent);

  project.send(
    `${table}_purge`,
    ["bioguide_id", "NOBODY", ...sent.slice(0, 500).map((row) => row.bioguide_id)].join("\n"),
  );
  const [purge] = await project.noticed(`${table}_purge`);
  await project.until(purge, {
    ...closed,
    removedRows: 500,
    counts: { declared: 501, read: 501, deleted: 500, notFound: 1 },
  });
});
