import { symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Project } from "../support/project.js";
import { manifestXml, numbered, type Sent } from "../support/sender.js";

let project: Project;
let table: string;
beforeAll(async () => {
  project = await Project.create();
  table = await project.table(undefined, { tokenTimeout: "1s" });
  writeFileSync(join(project.folder, "outside.csv"), numbered(1, 1));
});
afterAll(() => project.close());

async function expectRefusal(manifest: string, status: number, code: string, ...said: string[]) {
  const before = project.list(basename(dirname(manifest)));
  const result = await project.lading("run", manifest, "--json");
  expect(result).toMatchObject({ status, json: { state: "failed", error: { code } } });
  for (const words of said) expect(result.json.error.message).toContain(words);
  expect(await project.rows(table)).toEqual([]);
  expect(project.list(basename(dirname(manifest)))).toEqual(before);
  expect(await project.stagingTables()).toEqual([]);
}

const three = numbered(1, 3);

test.each<[string, Record<string, Sent>, string, string[]]>([
  ["a wrong size", { "a.csv": { content: three, size: 99 } }, "size-mismatch", ["a.csv has 17 bytes", "99", "replay"]],
  ["a wrong sha256", { "a.csv": { content: three, sha256: "0".repeat(64) } }, "checksum-mismatch", ["a.csv", "0000"]],
  ["an unknown process type", { "a.csv": { content: three, processType: "Nope" } }, "unknown-process-type", ["Nope"]],
  ["a file listed twice", { "a.csv": three, "./a.csv": three }, "manifest-invalid", ["a.csv twice"]],
  [
    "two wrong counts that cancel out",
    { "a.csv": { content: three, recordCount: 4 }, "b.csv": { content: numbered(4, 6), recordCount: 2 } },
    "count-mismatch",
    ["a.csv has 3 records, but the manifest says 4", "b.csv has 3 records, but the manifest says 2"],
  ],
])("%s is refused", async (_, files, code, said) => {
  await expectRefusal(project.send(table, files), 3, code, ...said);
});

test("a total that is not the sum is refused", async () => {
  const xml = manifestXml(table, { "a.csv": three }).replace("<totalRecordCount>3", "<totalRecordCount>7");
  await expectRefusal(project.write("total/manifest.xml", xml), 3, "count-mismatch", "7", "3");
});

test.each(["../../outside.csv", "/etc/hostname", "..\\..\\outside.csv"])("the name %s is refused", async (name) => {
  await expectRefusal(project.write("out/manifest.xml", manifestXml(table, { [name]: three })), 3, "unsafe-path", name);
});

test("a link that leads out of the source is refused", async () => {
  project.write("link/a.csv.tok");
  symlinkSync(join(project.folder, "outside.csv"), join(project.inbox, "link/a.csv"));
  const manifest = project.write("link/manifest.xml", manifestXml(table, { "a.csv": numbered(1, 1) }));
  await expectRefusal(manifest, 3, "unsafe-path", "a.csv");
});

test("a token that never comes times out", async () => {
  await expectRefusal(project.send(table, { "a.csv": three }, { tokens: false }), 4, "not-ready", "a.csv.tok", "1s");
});

test("a manifest that stays cut off is refused, and never read as a shorter one", async () => {
  const whole = manifestXml(table, { "a.csv": three, "b.csv": three });
  const manifest = project.write("cut/manifest.xml", whole.slice(0, whole.indexOf("</file>") + 7));
  utimesSync(manifest, 1, 1);
  await expectRefusal(manifest, 3, "manifest-invalid", "cut/manifest.xml");
});

test("a feed without its table is a mistake in the settings", async () => {
  project.setFeeds({ tableless: { table: "missing" } });
  await expectRefusal(project.send("tableless", three), 2, "table-unfit", "no table missing");
});

test("a source delivers only its own feeds", async () => {
  const { sources } = project.settings;
  project.configure({ sources: { inbox: { url: "./inbox", feeds: [`${table}_purge`] } } });
  await expectRefusal(project.send(table, three), 3, "unknown-process-type", "source inbox may not deliver");
  project.configure({ sources });
});

test("once the sender has mended the file, a replay publishes it", async () => {
  const own = await project.table();
  const manifest = project.send(
    own,
    { "a.csv": { content: numbered(1, 2), recordCount: 3, size: null } },
    { directory: "mend" },
  );
  const failed = await project.lading("run", manifest);
  expect(failed.status).toBe(3);
  expect(failed.stdout.trimEnd().split("\n").at(-1)).toContain(`public.${own} has not changed`);

  project.write("mend/a.csv", three);
  project.write("mend/a.csv.tok");
  const [id] = await project.noticed(own);
  expect(await project.lading("replay", id, "--json")).toMatchObject({
    status: 0,
    json: { id, attempt: 2, state: "published", error: null, counts: { inserted: 3 } },
  });
  expect(project.list(`archive/${id}/mend`)).toEqual(["a.csv", "a.csv.tok", "manifest.xml"]);
  expect(project.list("mend")).toEqual([]);
});

test("a replay takes a mended manifest too, and today's settings", async () => {
  const own = await project.table();
  const { id } = await project.run("NotYet", { "a.csv": { content: three, recordCount: 9 } }, { directory: "today" });
  project.setFeeds({ NotYet: { table: own } });
  project.write("today/manifest.xml", manifestXml("NotYet", { "a.csv": three }));
  expect((await project.lading("replay", id, "--json")).json).toMatchObject({ id, state: "published" });
});
