import { describe, expect, test } from "vitest";
import type { Location, Pickup } from "../../src/domain/settings.js";
import { choose } from "../../src/pickups/choose.js";
import { dateOfRun } from "../../src/pickups/dates.js";
import { directoryOfRun } from "../../src/pickups/directory.js";
import { parseFileList } from "../../src/pickups/file-list.js";
import { fileFilter } from "../../src/pickups/filter.js";

const defaults = { name: "p", directory: ".", timeZone: "UTC" } as Pickup;
const file = (path: string, more = {}) => ({ path, size: 10, modifiedAt: 0, version: "1", ...more });

function filterOf(settings: Partial<Pickup>, scheduledAt = "2027-01-15T02:00:00Z") {
  const pickup = { ...defaults, ...settings };
  return fileFilter(pickup, dateOfRun(pickup, { scheduledAt }));
}

describe("the directory", () => {
  const folder: Location = { kind: "folder", path: "/data/inbox" };
  function directoryOf(directory: string, params = {}, location: Location = folder, date?: string): string {
    const pickup = { ...defaults, directory, timeZone: "America/New_York" };
    return directoryOfRun(pickup, location, dateOfRun(pickup, { scheduledAt: "2027-01-01T02:00:00Z", date }), params);
  }

  test.each([
    [".", ""],
    ["./exports/${system.date}", "exports/2026-12-31"],
    ["${system.year}/${system.month}/${system.date:dd-HH'h'}", "2026/12/31-21h"],
    ["${param.region}/x", "north/east/x"],
    ["/data/inbox/exports", "exports"],
    ["/data/inbox", ""],
    ["/exports", "exports"],
  ])("%s is %j", (directory, path) => {
    expect(directoryOf(directory, { region: "north/east" })).toBe(path);
  });

  test("may be absolute in a bucket", () => {
    expect(directoryOf("/landing/zone/a", {}, { kind: "s3", bucket: "b", prefix: "landing/zone" })).toBe("a");
  });

  test("takes a given date in the pickup's time zone", () => {
    expect(directoryOf("${system.date}", {}, folder, "2027-03-14")).toBe("2027-03-14");
    expect(() => directoryOf(".", {}, folder, "2027-02-30")).toThrow("no ISO date");
    expect(() => directoryOf(".", {}, folder, "10:30")).toThrow("no ISO date");
  });

  test.each(["..", "../other", "a/../../..", "..\\x", "/etc", "C:\\x", "a\0b"])("refuses the parameter %j", (p) => {
    expect(() => directoryOf("in/${param.p}", { p })).toThrow("leads out");
  });

  test("refuses parameters that leave the source only together, and expands none twice", () => {
    expect(() => directoryOf("${param.a}${param.a}", { a: "." })).toThrow("leads out");
    expect(directoryOf("${param.a}", { a: "${system.year}" })).toBe("${system.year}");
    expect(() => directoryOf("${param.constructor}")).toThrow("--param constructor=VALUE");
  });
});

describe("a file's name", () => {
  const names = ["cust_1.csv", "in/cust_22.csv", "cust_1.csv.bak", "cust_1xcsv", "CUST_1.csv", "[a]+é.csv"];
  test.each([
    [{ pattern: "cust_*.csv" }, ["cust_1.csv", "in/cust_22.csv"]],
    [{ pattern: "cust_?.csv" }, ["cust_1.csv"]],
    [{ pattern: "[a]+?.csv" }, ["[a]+é.csv"]],
    [{ regex: "(?i)cust_\\d\\.csv" }, ["cust_1.csv", "CUST_1.csv"]],
    [{}, names],
  ])("is matched whole by %j", (settings, matches) => {
    expect(names.filter((name) => filterOf(settings)(file(name)))).toEqual(matches);
  });

  test.each([{ regex: "(a+)+b" }, { pattern: `${"*a".repeat(30)}b` }])("cannot hang %j", (settings) => {
    expect(filterOf(settings)(file(`${"a".repeat(1000)}!`))).toBe(false);
  });
});

test.each([
  // The day has 23 hours, and then 25.
  [{ on: "2027-03-28" }, "2027-01-01T00:00Z", "2027-03-27T23:00Z", "2027-03-28T22:00Z"],
  [{ on: "2027-10-31" }, "2027-01-01T00:00Z", "2027-10-30T22:00Z", "2027-10-31T23:00Z"],
  [{ daysBeforeToday: 7 }, "2027-03-29T22:30Z", "2027-03-22T23:00Z", "2027-03-30T22:00Z"],
  [{ daysBeforeToday: 1 }, "2027-11-01T22:30Z", "2027-10-30T22:00Z", "2027-11-01T23:00Z"],
  [{ daysBeforeToday: 0 }, "2027-01-14T23:30Z", "2027-01-14T23:00Z", "2027-01-15T23:00Z"],
  [{ from: "2027-03-27", to: "2027-03-28" }, "2027-01-01T00:00Z", "2027-03-26T23:00Z", "2027-03-28T22:00Z"],
  [
    { from: "2027-01-15T02:00", to: "2027-01-15T02:00Z" },
    "2027-01-01T00:00Z",
    "2027-01-15T01:00Z",
    "2027-01-15T02:00:00.001Z",
  ],
])("in Paris, modified: %j at %s is from %s until just before %s", (modified, now, from, until) => {
  const isWanted = filterOf({ modified, timeZone: "Europe/Paris" }, now);
  const edges = [Date.parse(from) - 1, Date.parse(from), Date.parse(until) - 1, Date.parse(until)];
  expect(edges.map((modifiedAt) => isWanted(file("a", { modifiedAt })))).toEqual([false, true, true, false]);
});

test.each([
  [{ atLeast: 2 }, [2, 3]],
  [{ atLeast: 1, atMost: 2 }, [1, 2]],
  [{ exactly: 0 }, [0]],
])("size: %j takes %j", (size, sizes) => {
  expect([0, 1, 2, 3].filter((bytes) => filterOf({ size })(file("a", { size: bytes })))).toEqual(sizes);
});

test("a fileList has a name a line, or one line with commas", () => {
  expect(parseFileList(Buffer.from("\ufeffa,1.csv\r\n\r\n b c.csv \n"))).toEqual(["a,1.csv", "b c.csv"]);
  expect(parseFileList(Buffer.from("a.csv, b.csv\n"))).toEqual(["a.csv", "b.csv"]);
  expect(parseFileList(Buffer.from(""))).toEqual([]);
});

describe("choosing", () => {
  test("skips what was taken, and what changed, came or went between the listings", () => {
    const before = ["same", "grown", "gone", "archived"].map((path) => file(path));
    const now = [file("same"), file("grown", { version: "2" }), file("new"), file("old")];
    expect(choose({ action: "upsert" }, { before, now, taken: new Set(["old", "archived"]) })).toEqual({
      chosen: [file("same")],
      skipped: [
        { name: "grown", reason: "unstable" },
        { name: "new", reason: "unstable" },
        { name: "old", reason: "duplicate" },
        { name: "gone", reason: "unstable" },
        { name: "archived", reason: "duplicate" },
      ],
    });
  });

  test("leaves to the next run what one delivery cannot hold, except for a replace", () => {
    const now = Array.from({ length: 100_000 }, (_, at) => file(`${at}.csv`));
    const listings = { before: now, now, taken: new Set<string>() };
    const { chosen, skipped } = choose({ action: "upsert" }, listings);
    expect([chosen.length, skipped.length, skipped[0]]).toEqual([
      10_000,
      90_000,
      { name: "10000.csv", reason: "deferred" },
    ]);
    expect(choose({ action: "replace" }, listings).skipped).toEqual([]);
  });
});
