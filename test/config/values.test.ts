import { EOL, homedir } from "node:os";
import { dirname, join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { defaultFeed, loadSettings, parseSettings } from "../../src/config/index.js";
import { load, settingsFile } from "./settings-file.js";

afterEach(() => vi.unstubAllEnvs());

const feedWith = async (settings: string) => (await load(`feeds:\n  f: {table: t, ${settings}}`)).feeds.get("f");
const locationOf = (source: object) => parseSettings({ sources: { s: source } }, "/etc").sources.get("s")?.location;

describe("defaults", () => {
  test.each(["", "# nothing yet\n", "\uFEFFsources:\rfeeds:\r", "sources:\nfeeds:\nnotify: null\n"])(
    "%j is valid",
    async (yaml) => {
      const none = new Map();
      expect(await load(yaml)).toEqual({
        taskQueue: "lading",
        keepRejects: 30 * 86_400_000,
        sources: none,
        feeds: none,
        pickups: none,
        transfers: none,
      });
    },
  );

  test("a feed needs only its table", () => {
    expect(defaultFeed("Orders", "orders")).toEqual({
      name: "Orders",
      table: "orders",
      action: "upsert",
      ready: "token",
      stableFor: 10_000,
      tokenTimeout: 3_600_000,
      retryFor: 7_200_000,
      maxRejects: { count: 0 },
      holdIfRemoves: 0.25,
      blockSize: 8_388_608,
      encoding: "UTF-8",
      csv: {},
      timeZone: "UTC",
      columns: {},
      otherFields: "refuse",
    });
  });

  test("sources, pickups and transfers have theirs", () => {
    const { sources, pickups, transfers } = parseSettings(
      {
        sources: { s: { url: "in" } },
        feeds: { f: { table: "t" } },
        pickups: { p: { source: "s", feed: "f" } },
        transfers: { t: { source: "s" } },
      },
      "/etc",
    );
    expect(sources.get("s")).toEqual({
      name: "s",
      location: { kind: "folder", path: "/etc/in" },
      manifests: "**/*.xml",
      pollEvery: 5000,
      afterPickup: "archive",
      archive: "archive",
      renameSuffix: ".loaded",
    });
    expect(pickups.get("p")).toEqual({
      name: "p",
      source: "s",
      feed: "f",
      directory: ".",
      subfolders: false,
      timeZone: "UTC",
      skipDuplicates: true,
      stableFor: 10_000,
      batchSize: 5,
    });
    expect(transfers.get("t")).toEqual({
      name: "t",
      source: "s",
      directory: "pieces",
      target: "${sourceName}",
      builderDirectory: ".lading/builder",
      encoding: "UTF-8",
      commonHeader: false,
      recordSeparator: EOL === "\n" ? "LF" : "CR-LF",
    });
  });
});

test.each([
  [
    "purgeWhen: {op: 01, gone: [True, 1.10, NULL, '']}",
    { purgeWhen: { op: ["01"], gone: ["True", "1.10", "NULL", ""] } },
  ],
  [
    "copyTo: {url: /lake, subscriptionId: 0042}",
    { copyTo: { subscriptionId: "0042", payloadId: "f", format: "parquet" } },
  ],
  ["csv: {nullText: NULL, delimiter: ~}", { csv: { nullText: "NULL", delimiter: "~" } }],
  ["columns: {007: 1e3}", { columns: { "007": "1e3" } }],
  ["decrypt: {privateKey: /k, passphrase: 0x1F}", { decrypt: { passphrase: "0x1F" } }],
  ["encoding: utf8", { encoding: "UTF-8" }],
  ["encoding: Windows-1252", { encoding: "Cp1252" }],
  ["encoding: latin1", { encoding: "ISO-8859-1" }],
  ["csv: {delimiter: \\t, recordSeparator: crlf}", { csv: { delimiter: "\t", recordSeparator: "CR-LF" } }],
  ["csv: {delimiter: tab}", { csv: { delimiter: "\t" } }],
  ["key: id", { key: ["id"] }],
  ["key: 'shop, id'", { key: ["shop", "id"] }],
  ["maxRejects: 0.7%", { maxRejects: { share: 0.007 } }],
  ["maxRejects: 3, blockSize: 1", { maxRejects: { count: 3 }, blockSize: 1 }],
  ["otherFields: {into: extra}", { otherFields: { into: "extra" } }],
  ["expect: {schedule: 0 2 * JUL MON-FRI, within: 1h30m}", { expect: { within: 5_400_000 } }],
])("a feed reads %s", async (settings, expected) => expect(await feedWith(settings)).toMatchObject(expected));

test("a pickup keeps its dates and parameters as typed", async () => {
  const { pickups } = await load(`
    sources: {s: {url: .}}
    feeds: {f: {table: t}}
    pickups:
      p:
        source: s
        feed: f
        directory: /out/\${system.date:yyyy/MM}/\${param.region}
        files: a.csv, b.csv
        subfolders: yes
        modified: {from: 2027-01-15, to: 2027-01-16 02:00}`);
  expect(pickups.get("p")).toMatchObject({
    directory: "/out/${system.date:yyyy/MM}/${param.region}",
    files: ["a.csv", "b.csv"],
    subfolders: true,
    modified: { from: "2027-01-15", to: "2027-01-16T02:00" },
  });
});

test("feeds share settings through anchors", async () => {
  const { feeds } = await load("feeds:\n  a: &a {table: t, encoding: latin1}\n  b: {<<: *a, action: purge}");
  expect(feeds.get("b")).toMatchObject({ table: "t", encoding: "ISO-8859-1", action: "purge" });
});

test("a variable is a value, never YAML or another variable", async () => {
  vi.stubEnv("PASS", 'a: "b" # $& ${env.BLOCK}');
  vi.stubEnv("BLOCK", "2");
  expect(
    await feedWith('blockSize: "${env.BLOCK}KB", decrypt: {privateKey: /k, passphrase: "${env.PASS}"}'),
  ).toMatchObject({ blockSize: 2048, decrypt: { passphrase: 'a: "b" # $& ${env.BLOCK}' } });
});

test("local paths start at the file's folder", async () => {
  const file = await settingsFile(
    "feeds: {f: {table: t, decrypt: {privateKey: ./k.asc, signedBy: ~/p.asc}, copyTo: {url: lake, subscriptionId: 1}}}",
  );
  expect((await loadSettings(file)).feeds.get("f")).toMatchObject({
    decrypt: { privateKey: join(dirname(file), "k.asc"), signedBy: join(homedir(), "p.asc") },
    copyTo: { location: { kind: "folder", path: join(dirname(file), "lake") } },
  });
});

test.each([
  [{ url: "file:///var/my%20inbox" }, { kind: "folder", path: "/var/my inbox" }],
  [{ url: "s3://bucket" }, { kind: "s3", bucket: "bucket", prefix: "" }],
  [
    { url: "s3://bucket/a b+c/", region: "eu-west-1" },
    { kind: "s3", bucket: "bucket", prefix: "a b+c", region: "eu-west-1" },
  ],
  [
    { url: "abfss://box@acme.dfs.core.windows.net/in", sas: "sig=1" },
    { kind: "azure", account: "acme", container: "box", prefix: "in", sas: "sig=1" },
  ],
  [
    { url: "abfss://box@acme.dfs.core.chinacloudapi.cn" },
    {
      kind: "azure",
      account: "acme",
      container: "box",
      prefix: "",
      endpoint: "https://acme.blob.core.chinacloudapi.cn",
    },
  ],
  [
    { url: "sftp://ann@example.com/out/", privateKey: "id" },
    { kind: "sftp", host: "example.com", port: 22, user: "ann", path: "/out", privateKey: "/etc/id" },
  ],
  [
    { url: "sftp://a%40b:p%2Fw@[::1]:2222/~/out" },
    { kind: "sftp", host: "::1", port: 2222, user: "a@b", password: "p/w", path: "out" },
  ],
])("the location of %j", (source, location) => expect(locationOf(source)).toEqual(location));
