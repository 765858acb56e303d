import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import type { ValueType } from "../../src/domain/column.js";
import { parquet } from "../../src/records/parquet/index.js";
import { freshDatabase, type TestDatabase } from "../support/database.js";
import { fileOf, jsonb, numeric, readingOf, stage, text } from "./typed-formats.js";

/** Files of apache/parquet-testing in `data`, and their records as JSON Lines in `expected`. */
const corpus = "../shared/corpora/parquet";
const isThere = existsSync(corpus);
if (!isThere) console.warn(`The Parquet corpus is skipped: ${corpus} is absent.`);

/** A column that suits a value, and how to get the value back from Postgres in the spelling of `expected`. */
function columnFor(value: unknown): { type: ValueType; select: string } {
  if (typeof value === "boolean") return { type: { kind: "boolean" }, select: "to_json(v::boolean)" };
  if (typeof value === "number") return { type: { kind: "float", bytes: 8 }, select: "to_json(v::float8)" };
  if (/^"-?[\d.]+"$/.test(JSON.stringify(value))) return { type: numeric, select: "v::numeric::text" };
  if (typeof value !== "object" || value === null) return { type: text, select: "v" };
  if ("hex" in value) return { type: { kind: "bytea" }, select: "json_build_object('hex', encode(v::bytea, 'hex'))" };
  if (!("epoch_us" in value)) return { type: jsonb, select: "v::jsonb" };
  return {
    type: { kind: "timestamp", zoned: true, precision: 6 },
    select: "json_build_object('epoch_us', (extract(epoch from v::timestamptz) * 1000000)::bigint::text)",
  };
}

/** In `expected`, nested integers are strings and maps are lists of pairs. */
function respelled(value: unknown, like: unknown): unknown {
  if (typeof value === "number" && typeof like === "string") return String(value);
  if (typeof value !== "object" || value === null || !Array.isArray(like)) return value;
  return (Array.isArray(value) ? value : Object.entries(value)).map((item, index) => respelled(item, like[index]));
}

describe.skipIf(!isThere)("files that other tools wrote", () => {
  let database: TestDatabase;
  beforeAll(async () => void (database = await freshDatabase()));
  afterAll(() => database.drop());

  test.each(isThere ? readdirSync(join(corpus, "data")) : [])("%s has its expected values", async (name) => {
    const lines = readFileSync(join(corpus, "expected", name.replace(/parquet$/, "jsonl")), "utf8");
    const expected = lines
      .trim()
      .split("\n")
      .map((line): Record<string, unknown> => JSON.parse(line));
    const columns = Object.keys(expected[0]!).map((field) => {
      const values = expected.map((record) => record[field]);
      return { field, values, ...columnFor(values.find((value) => value !== null)) };
    });
    const reading = readingOf(Object.fromEntries(columns.map(({ field, type }) => [field, type])), { blockSize: 2048 });
    const { rows, rejects } = await stage(parquet, fileOf(name, readFileSync(join(corpus, "data", name))), reading);

    expect(rejects).toEqual([]);
    for (const { field, values, select } of columns) {
      const stored = await database.query(
        `select case when v is not null then ${select} end as value
         from unnest($1::text[]) with ordinality as sent(v, place) order by place`,
        [rows.map((row) => row[field])],
      );
      expect(stored.map(({ value }, index) => respelled(value, values[index]))).toEqual(values);
    }
  });

  test("a page that does not match its checksum fails the file", async () => {
    const bytes = readFileSync(join(corpus, "data", "datapage_v1-uncompressed-checksum.parquet"));
    bytes[1000]! ^= 1;
    await expect(stage(parquet, fileOf("a.parquet", bytes), readingOf({ a: numeric, b: numeric }))).rejects.toThrow(
      /page of a that does not match its checksum/,
    );
  });
});
