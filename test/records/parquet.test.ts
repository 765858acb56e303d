import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import type { SchemaElement } from "hyparquet";
import { parquetWriteBuffer } from "hyparquet-writer";
import { describe, expect, test } from "vitest";
import type { ValueType } from "../../src/domain/column.js";
import type { Feed } from "../../src/domain/feed.js";
import { parquet } from "../../src/records/parquet/index.js";
import { timestampText } from "../../src/records/parquet/moments.js";
import { bigint, fileOf, jsonb, numeric, readingOf, stage, type Staged, stagedOf, text } from "./typed-formats.js";

type WriteOptions = Partial<Parameters<typeof parquetWriteBuffer>[0]>;

const instant: ValueType = { kind: "timestamp", zoned: true, precision: 6 };
const wallClock: ValueType = { kind: "timestamp", zoned: false, precision: 6 };

function written(schema: SchemaElement[], columns: Record<string, unknown[]>, options?: WriteOptions): Buffer {
  const columnData = Object.entries(columns).map(([name, data]) => ({ name, data }));
  const root = { name: "root", num_children: columnData.length };
  return Buffer.from(parquetWriteBuffer({ columnData, schema: [root, ...schema], statistics: false, ...options }));
}

function read(
  bytes: Buffer,
  types: Record<string, ValueType>,
  feed?: Partial<Feed>,
  partSize?: number,
): Promise<Staged> {
  return stage(parquet, fileOf("a.parquet", bytes, partSize), readingOf(types, feed));
}

function oneField(element: Partial<SchemaElement>, values: unknown[]): Buffer {
  return written([{ name: "v", repetition_type: "OPTIONAL", ...element }], { v: values });
}

/** What each value becomes in a column of this type. */
async function outcomes(
  element: Partial<SchemaElement>,
  values: unknown[],
  type: ValueType,
  feed?: Partial<Feed>,
): Promise<unknown[]> {
  const { rows, places, rejects } = await read(oneField(element, values), { v: type }, feed);
  expect(rows.length + rejects.length).toBe(values.length);
  return values.map((_, index) => {
    const row = rows[places.findIndex(({ record }) => record === index + 1)];
    return row ? row.v : "reject";
  });
}

const timestamp = (unit: "MILLIS" | "MICROS" | "NANOS", isAdjustedToUTC: boolean): Partial<SchemaElement> => ({
  type: "INT64",
  logical_type: { type: "TIMESTAMP", unit, isAdjustedToUTC },
});
const like = (pattern: RegExp): unknown => expect.stringMatching(pattern);

describe("values", () => {
  test("an empty string is not NULL, and a NUL is a reject", async () => {
    const values = ["", null, "é\t\\\n", "a\0b"];
    expect(await outcomes({ type: "BYTE_ARRAY", converted_type: "UTF8" }, values, text)).toEqual([
      "",
      null,
      "é\t\\\n",
      "reject",
    ]);
  });

  test("timestamps keep their microseconds, and a null one keeps its row", async () => {
    const micros = BigInt(Date.parse("2031-05-06T07:08:09Z")) * 1000n + 321n;
    expect(await outcomes(timestamp("MICROS", true), [micros, null, -1n], instant)).toEqual([
      like(/^2031-05-06.07:08:09\.000321(Z|\+00)/),
      null,
      like(/^1969-12-31.23:59:59\.999999(Z|\+00)/),
    ]);
  });

  test("nanoseconds are never rounded", async () => {
    expect(await outcomes(timestamp("NANOS", false), [1000n, 1001n], wallClock)).toEqual([
      like(/00\.000001$/),
      "reject",
    ]);
  });

  test("an instant does not lose its offset", async () => {
    expect(await outcomes(timestamp("MILLIS", true), [0n], wallClock)).toEqual(["reject"]);
  });

  test("decimals and unsigned integers keep every digit", async () => {
    const decimal = { converted_type: "DECIMAL", scale: 2 } as const;
    expect(await outcomes({ ...decimal, type: "INT64", precision: 18 }, [123456789012345678n, -5n], numeric)).toEqual([
      "1234567890123456.78",
      "-0.05",
    ]);
    const wide = { ...decimal, type: "FIXED_LEN_BYTE_ARRAY", type_length: 16, precision: 38 } as const;
    expect(await outcomes(wide, [1n - 10n ** 38n], numeric)).toEqual([`-${"9".repeat(36)}.99`]);
    expect(await outcomes({ type: "INT64", converted_type: "UINT_64" }, [2n ** 64n - 1n], numeric)).toEqual([
      "18446744073709551615",
    ]);
    expect(await outcomes({ type: "INT32", converted_type: "UINT_32" }, [2 ** 32 - 1], bigint)).toEqual(["4294967295"]);
  });

  test("a float has its own digits, except as a double", async () => {
    expect(await outcomes({ type: "FLOAT" }, [1.1, NaN], { kind: "float", bytes: 4 })).toEqual(["1.1", "NaN"]);
    expect(await outcomes({ type: "FLOAT" }, [1.1], { kind: "float", bytes: 8 })).toEqual(["1.100000023841858"]);
  });

  test("the sender's spelling does not apply to dates and times", async () => {
    const feed = { dateFormat: "dd/MM/yyyy" };
    expect(await outcomes({ type: "INT32", converted_type: "DATE" }, [11_016], { kind: "date" }, feed)).toEqual([
      "2000-02-29",
    ]);
    const time = { type: "INT64", converted_type: "TIME_MICROS" } as const;
    expect(await outcomes(time, [3_723_000_004n, -1n], { kind: "time", precision: 6 }, feed)).toEqual([
      "01:02:03.000004",
      "reject",
    ]);
  });

  test("a uuid has its usual form", async () => {
    const uuid = "00112233-4455-6677-8899-aabbccddeeff";
    const element = { type: "FIXED_LEN_BYTE_ARRAY", type_length: 16, logical_type: { type: "UUID" } } as const;
    expect(await outcomes(element, [uuid], { kind: "uuid" })).toEqual([uuid]);
  });

  test("bytes without a type are text only if they are UTF-8", async () => {
    const bytes = { type: "BYTE_ARRAY" } as const;
    expect(await outcomes(bytes, [Buffer.from([0, 255])], { kind: "bytea" })).toEqual(["\\x00ff"]);
    expect(await outcomes(bytes, [Buffer.from("é")], text)).toEqual(["é"]);
    await expect(outcomes(bytes, [Buffer.from([255])], text)).rejects.toMatchObject({ code: "wrong-encoding" });
  });

  test("a type that cannot be stored is refused by name, unless its field is ignored", async () => {
    const bytes = oneField({ type: "BYTE_ARRAY", converted_type: "BSON" }, [Buffer.from([5, 0, 0, 0, 0])]);
    await expect(read(bytes, { v: jsonb })).rejects.toThrow(/field v of a\.parquet has the Parquet type BSON/);
    expect((await read(bytes, { t: text }, { otherFields: "ignore" })).rows).toEqual([{}]);
  });

  test("a timestamp is spelled as Date spells it", () => {
    const date = fc.date({ min: new Date("0001-01-01"), max: new Date("9999-12-31"), noInvalidDate: true });
    fc.assert(
      fc.property(date, (moment) => {
        expect(timestampText(BigInt(moment.getTime()), "MILLIS")).toBe(moment.toISOString().replace(/(\.000)?Z/, ""));
      }),
      { seed: 1, numRuns: 2000 },
    );
  });
});

describe("files", () => {
  const schema: SchemaElement[] = [
    { name: "id", type: "INT32", repetition_type: "REQUIRED" },
    { name: "t", type: "BYTE_ARRAY", converted_type: "UTF8", repetition_type: "OPTIONAL" },
    { name: "j", converted_type: "LIST", repetition_type: "OPTIONAL", num_children: 1 },
    { name: "list", repetition_type: "REPEATED", num_children: 1 },
    { name: "element", repetition_type: "OPTIONAL", num_children: 2 },
    { name: "n", type: "INT32", repetition_type: "OPTIONAL" },
    { name: "tags", converted_type: "MAP", repetition_type: "REQUIRED", num_children: 1 },
    { name: "key_value", repetition_type: "REPEATED", num_children: 2 },
    { name: "key", type: "BYTE_ARRAY", converted_type: "UTF8", repetition_type: "REQUIRED" },
    { name: "value", type: "BOOLEAN", repetition_type: "OPTIONAL" },
  ];
  const types = { id: bigint, t: text, j: jsonb };
  const item = fc.record({
    n: fc.option(fc.integer()),
    tags: fc.dictionary(fc.stringMatching(/^[a-c"]{0,2}$/), fc.option(fc.boolean()), { maxKeys: 3 }),
  });
  const record = fc.record({
    id: fc.integer(),
    t: fc.option(fc.string({ unit: "grapheme" })),
    j: fc.option(fc.array(fc.option(item), { maxLength: 3 })),
  });

  function fileWith(records: Record<string, unknown>[], options?: WriteOptions): Buffer {
    const columns = Object.keys(types).map((name) => [name, records.map((one) => one[name])]);
    return written(schema, Object.fromEntries(columns), options);
  }
  const sample = fileWith(fc.sample(record, { seed: 1, numRuns: 30 }), { rowGroupSize: 10, codec: "UNCOMPRESSED" });

  test("the rows equal the records, whatever the row groups, pages, blocks and reads", async () => {
    const size = fc.integer({ min: 1, max: 600 });
    const options = fc.record({
      rowGroupSize: fc.integer({ min: 1, max: 40 }),
      pageSize: size,
      codec: fc.constantFrom("UNCOMPRESSED", "SNAPPY", "GZIP"),
    });
    await fc.assert(
      fc.asyncProperty(
        fc.array(record, { size: "medium" }),
        options,
        size,
        size,
        async (records, options, blockSize, partSize) => {
          const bytes = fileWith(records, { ...options, compressors: { GZIP: (page) => gzipSync(page) } });
          const { rows, places } = await read(bytes, types, { blockSize }, partSize);
          expect(rows.map(({ id, t, j }) => ({ id: Number(id), t, j: j && JSON.parse(j) }))).toEqual(records);
          expect(places.map((place) => place.record)).toEqual(records.map((_, index) => index + 1));
        },
      ),
      { seed: 1, numRuns: 50 },
    );
  });

  test("a stream gives what the file gives", async () => {
    const reading = readingOf(types);
    const blocks = [];
    for await (const raw of parquet.cutStream({ name: "a.parquet", bytes: fileOf("a", sample).read() }, reading, 1)) {
      blocks.push(await parquet.convert(raw, reading));
    }
    expect(stagedOf(blocks, reading)).toEqual(await read(sample, types));
  });

  test("a reject shows its record as JSON", async () => {
    const { rejects } = await read(fileWith([{ id: 1, t: "x", j: [] }]), { ...types, t: bigint });
    expect(rejects).toMatchObject([{ record: 1, line: null, column: "t", text: '{"id":1,"t":"x","j":[]}' }]);
  });

  test("a value over 16 MB is refused", async () => {
    const bytes = oneField({ type: "BYTE_ARRAY" }, [Buffer.alloc(17 * 1024 * 1024, "x")]);
    await expect(read(bytes, { v: text })).rejects.toMatchObject({ code: "limit-exceeded" });
  });

  test.each([0, 5, sample.length >> 1, sample.length - 1])("a file cut to %i bytes fails", async (size) => {
    await expect(read(sample.subarray(0, size), types)).rejects.toMatchObject({ code: "file-unreadable" });
  });

  test("a file rewritten after it was planned is noticed", async () => {
    const bytes = oneField({ type: "BYTE_ARRAY" }, [Buffer.from("before")]);
    const [file, reading] = [fileOf("a.parquet", bytes), readingOf({ v: text })];
    const [chunk] = await parquet.plan(file, reading, file.read());
    bytes.write("after!", bytes.indexOf("before"));
    await expect(Readable.from(parquet.cutChunk(file, reading, chunk!)).toArray()).rejects.toMatchObject({
      code: "file-changed",
    });
  });

  test("damage anywhere never lets a decoder's own error out", async () => {
    await fc.assert(
      fc.asyncProperty(fc.nat(sample.length - 1), fc.nat(7), async (at, bit) => {
        const bytes = Buffer.from(sample);
        bytes[at]! ^= 1 << bit;
        const outcome = await read(bytes, types).then(
          ({ rows, rejects }) => rows.length + rejects.length,
          (error: Error) => error.name,
        );
        expect([30, "LadingError"]).toContain(outcome);
      }),
      { seed: 1, numRuns: 100 },
    );
  });
});
