import { expect, test } from "vitest";
import { formatCount, formatDuration, formatSize, parseDuration, parseSize } from "../../src/domain/units.js";

test.each([
  ["0", 0],
  ["0s", 0],
  ["250ms", 250],
  ["1.5s", 1500],
  ["5 min", 300_000],
  ["1h30m", 5_400_000],
  ["1h 30m", 5_400_000],
  ["30 days", 2_592_000_000],
])("the duration %s is %i ms", (text, ms) => expect(parseDuration(text)).toBe(ms));

test.each(["", "30", "-1s", "1h30", "6M", "2 months", "s", `${"9".repeat(20)}d`])("%j is no duration", (text) =>
  expect(parseDuration(text)).toBeUndefined(),
);

test.each([
  ["0", 0],
  ["512", 512],
  ["512B", 512],
  ["1kb", 1024],
  ["8MB", 8_388_608],
  ["1.5 GiB", 1_610_612_736],
])("the size %s is %i bytes", (text, bytes) => expect(parseSize(text)).toBe(bytes));

test.each(["", "1.5", "-1", "MB", "1,5MB", "8XB"])("%j is no size", (text) => expect(parseSize(text)).toBeUndefined());

test.each([
  [0, "0ms"],
  [250, "250ms"],
  [999.7, "1s"],
  [2540, "2.5s"],
  [59_990, "1m"],
  [90_000, "1m30s"],
  [3_605_000, "1h"],
  [5_400_000, "1h30m"],
  [2_592_000_000, "30d"],
])("%d ms is shown as %s", (ms, text) => expect(formatDuration(ms)).toBe(text));

test.each([
  [0, "0 B"],
  [1023, "1023 B"],
  [149_613, "146.1 KB"],
  [1_048_575, "1 MB"],
  [2 ** 31, "2 GB"],
])("%i bytes are shown as %s", (bytes, text) => expect(formatSize(bytes)).toBe(text));

test("counts are grouped in threes", () => {
  expect([0, 999, 1300, -100_000, 12_345_678].map(formatCount)).toEqual([
    "0",
    "999",
    "1,300",
    "-100,000",
    "12,345,678",
  ]);
});
