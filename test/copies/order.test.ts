import { expect, test } from "vitest";
import { inTraceableOrder, parseTraceableName } from "../../src/domain/traceable-names.js";

const older = `${"f".repeat(40)}-1a2b3_20270101000000`;
const newer = `${"0".repeat(40)}-1a2b3_20270115020000`;

test("a name is parsed into its stem, start date, chunk and extension", () => {
  expect(parseTraceableName(`lake/${older}.00012.SNAPPY.parquet`)).toEqual({
    stem: older,
    startDate: "20270101000000",
    chunk: 12,
    extension: ".SNAPPY.parquet",
  });
  expect(parseTraceableName(`${older}.gz`)).toMatchObject({ chunk: null, extension: ".gz" });
  expect(parseTraceableName(`${older}0.gz`)).toBeUndefined();
  expect(parseTraceableName("customers_20270101000000.gz")).toBeUndefined();
});

test("other names go first by path, then traceable ones by start date and chunk", () => {
  const ordered = ["a.csv", "z.csv", `late/${older}.00000.gz`, `late/${older}.00001.gz`, `${newer}.gz`];
  expect(inTraceableOrder(ordered.toReversed())).toEqual(ordered);
});

test.each([
  [["00000", "00002"], "00001"],
  [["00001"], "00000"],
])("chunks %j are refused for lack of %s", (chunks, missing) => {
  const paths = [`${newer}.${missing}.gz`, `${newer}.00000.gz`, ...chunks.map((chunk) => `${older}.${chunk}.gz`)];
  expect(() => inTraceableOrder(paths)).toThrow(`the chunk ${older}.${missing}.gz is not`);
});
