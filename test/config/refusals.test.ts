import fc from "fast-check";
import { afterEach, describe, expect, test, vi } from "vitest";
import { loadSettings, parseSettings } from "../../src/config/index.js";
import { hasCode } from "../../src/domain/errors.js";
import { refusal } from "./settings-file.js";

afterEach(() => vi.unstubAllEnvs());

const source = (settings: string) => `sources: {s: {url: ., ${settings}}}`;
const feed = (settings: string) => `feeds: {f: {table: t, ${settings}}}`;
const pickup = (settings: string) => `${source("")}\n${feed("")}\npickups: {p: {source: s, feed: f, ${settings}}}`;
const transfer = (settings: string) => `${source("")}\ntransfers: {t: {source: s, ${settings}}}`;

test("every problem is reported at once, with its line and key", async () => {
  const yaml = `sources:
  inbox:
    url: \${env.LADING_TEST_UNSET}
    pollEvry: 5s
feeds:
  Orders:
    action: append
    version: v
    blockSize: big
pickups:
  nightly: {source: inbx, feed: Orders}
`;
  expect((await refusal(yaml)).split("\n  ")).toEqual([
    "The settings have 6 problems.",
    "lading.yaml:3: sources.inbox.url: The environment has no LADING_TEST_UNSET. Set it, or change this value.",
    "lading.yaml:4: sources.inbox.pollEvry: Unknown setting. Did you mean pollEvery?",
    "lading.yaml:6: feeds.Orders.table: This setting is required. Expected text.",
    "lading.yaml:8: feeds.Orders.version: An append compares no versions. Remove it, or upsert.",
    'lading.yaml:9: feeds.Orders.blockSize: Expected a size such as 8MB, at least 1 B, at most 256 MB. Found "big".',
    "lading.yaml:11: pickups.nightly.source: There is no source named inbx. Did you mean inbox?",
  ]);
});

test.each([
  ["- a", "Expected `key: value` settings"],
  ["taskQueue: a\ntaskQueue: b", "lading.yaml:2: This is not valid YAML. This key is set twice."],
  ["feeds:\n\tf: {}", "Indent with spaces"],
  ["feeds: &a {f: *a}", "not valid YAML"],
  ["taskQueue:\u00A0a\nfeeds:", "no-break space"],
  ["feeds: {<<: 1}", "A << merges"],
  ["sources: {s: {url: ftp://host/dir}}", "sources.s.url: Expected a folder, s3://"],
  ["sources: {s: {url: sftp://host/dir}}", "sftp://user@host/dir"],
  [source("feeds: [Orders]"), "sources.s.feeds.0: There is no feed named Orders."],
  [source("region: eu-west-1"), "sources.s.region: This does not apply to a folder."],
  [source("archive: ../old"), "sources.s.archive: Expected a relative path to a folder inside the source."],
  [source("archive: ."), "sources.s.archive"],
  [source("renameSuffix: .done"), "sources.s.renameSuffix"],
  [source("pollEvery: 5"), "Expected a duration"],
  [feed("action: purge, purgeWhen: {op: D}"), "This needs action upsert or replace"],
  [feed("purgeWhen: {}"), "every record would purge"],
  [feed("blockSize: 0"), "feeds.f.blockSize"],
  [feed("blockSize: 257MB"), "feeds.f.blockSize"],
  [feed("holdIfRemoves: 0.25"), "Expected a share from 0% to 100%"],
  [feed("timeZone: Europe/Leeds"), "Expected a time zone"],
  [feed("key: []"), "Expected at least one value"],
  [feed("csv: {trailer: '('}"), "feeds.f.csv.trailer"],
  [feed("expect: {schedule: 0 25 * * *, within: 1h}"), "Expected a cron schedule"],
  [feed("copyTo: {url: s3://lake, subscriptionId: 1, sas: x}"), "copyTo.sas: This does not apply to an S3 bucket."],
  [pickup("pattern: a, files: b"), "Set pattern or files, not both."],
  [pickup("regex: '(?=a)'"), "RE2"],
  [pickup("stableFor: 301s"), "at most 5m"],
  [pickup("schedule: 0 0 2 * * *"), "five fields"],
  [pickup("schedule: 0 2 L * *"), "pickups.p.schedule"],
  [pickup("directory: '${system.day}'"), "pickups.p.directory"],
  [pickup("directory: ../out"), "pickups.p.directory"],
  [pickup("modified: {on: 2027-02-30}"), "Expected a date"],
  [pickup("modified: {from: 2027-02-02, to: 2027-02-01}"), "before from"],
  [pickup("size: {atLeast: 2KB, atMost: 1KB}"), "less than atLeast"],
  [transfer("builderDirectory: /tmp"), "transfers.t.builderDirectory"],
  [transfer("target: '${name}'"), "transfers.t.target"],
])("%j is refused", async (yaml, message) => expect(await refusal(yaml)).toContain(message));

describe("no message shows a secret", () => {
  const sftp = "sources:\n  s:\n    url: sftp://ann@example.com\n    ";

  test.each([
    `${sftp}password: "hunter2`,
    `${sftp}password: "hunter2\\q"`,
    `${sftp}password: *hunter2`,
    `${sftp}password: !hunter2`,
    `${sftp}password: |hunter2`,
    `${sftp}password: a: hunter2`,
    `${sftp}password: [hunter2]`,
    `${sftp}pasword: hunter2`,
    `${sftp}privateKey: "-----BEGIN hunter2"`,
    source("password: hunter2"),
    source("password:hunter2"),
    source("password: a,hunter2"),
    source('pollEvery: "${env.SECRET}"'),
    "sources: {s: {url: 'ftp://ann:hunter2@example.com'}}",
    "notify: example.com/hunter2",
  ])("%j", async (yaml) => {
    vi.stubEnv("SECRET", "hunter2");
    expect(await refusal(yaml)).not.toContain("hunter2");
  });
});

test("a missing file points to lading init", async () => {
  await expect(loadSettings("absent/lading.yaml")).rejects.toThrow("Run `lading init`");
});

test("a file in another encoding is not misread", async () => {
  expect(await refusal(Buffer.from("taskQueue: caf\xE9", "latin1"))).toContain("Save it as UTF-8.");
});

test("a value of any shape, anywhere, is taken or refused with a settings error", () => {
  const anything = fc.jsonValue({ maxDepth: 2 });
  const someOf = (...keys: string[]) => fc.oneof(anything, fc.dictionary(fc.constantFrom(...keys), anything));
  const group = (...keys: string[]) => fc.oneof(anything, fc.record({ x: someOf(...keys) }));
  const settings = fc.record({
    sources: group("url", "feeds", "sas"),
    feeds: group("table", "purgeWhen", "copyTo", "otherFields", "csv"),
    pickups: fc.oneof(group("source", "feed", "modified", "size"), fc.constant({ p: { source: "x", feed: "x" } })),
    transfers: group("source", "target"),
  });
  const isAnswered = (raw: unknown): boolean => {
    try {
      return parseSettings(raw, "/").taskQueue === "lading";
    } catch (error) {
      return hasCode(error, "settings");
    }
  };
  expect(fc.check(fc.property(settings, isAnswered), { seed: 1, numRuns: 500 }).counterexample).toBeNull();
});
