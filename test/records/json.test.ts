import fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { ValueType } from "../../src/domain/column.js";
import type { Feed } from "../../src/domain/feed.js";
import { json } from "../../src/records/json/index.js";
import { bigint, fileOf, jsonb, numeric, readingOf, stage, type Staged, text } from "./typed-formats.js";

const idAndText = { id: bigint, t: text };

function read(
  content: string | Buffer,
  types: Record<string, ValueType> = idAndText,
  feed?: Partial<Feed>,
  partSize?: number,
): Promise<Staged> {
  return stage(json, fileOf("a.json", Buffer.from(content), partSize), readingOf(types, feed));
}

describe("values", () => {
  test("U+2028 does not end a line", async () => {
    const { rows } = await read('{"id":1,"t":"up\u2028down"}\n{"id":2,"t":"x"}\n');
    expect(rows).toEqual([
      { id: "1", t: "up\u2028down" },
      { id: "2", t: "x" },
    ]);
  });

  test("a NUL rejects its record alone", async () => {
    const { rows, rejects } = await read('{"id":1}\n{"id":2,"t":"a\\u0000b"}\n{"id":3}\n');
    expect(rows).toEqual([{ id: "1" }, { id: "3" }]);
    expect(rejects).toMatchObject([{ record: 2, line: 2, column: "t", text: '{"id":2,"t":"a\\u0000b"}' }]);
  });

  test("empty, null and absent are three things", async () => {
    const { rows } = await read('{"id":1,"t":""}\n{"id":2,"t":null}\n{"id":3}');
    expect(rows).toEqual([{ id: "1", t: "" }, { id: "2", t: null }, { id: "3" }]);
  });

  test("numbers keep every digit, nested or not", async () => {
    const { rows } = await read(
      '{"id":9007199254740992}\n{"id":9007199254740993,"n":0.12345678901234567890,"j":{"a":[9007199254740993]}}',
      { id: bigint, n: numeric, j: jsonb },
    );
    expect(rows).toEqual([
      { id: "9007199254740992" },
      { id: "9007199254740993", n: "0.12345678901234567890", j: '{"a":[9007199254740993]}' },
    ]);
  });

  test("a string stays a string in a json column, and a list fills an array column", async () => {
    const { rows } = await read('{"j":"12","a":[1,null,3]}', { j: jsonb, a: { kind: "array", element: bigint } });
    expect(rows[0]!.j).toBe('"12"');
    expect(rows[0]!.a).toMatch(/^\{"?1"?,NULL,"?3"?\}$/);
  });

  test("decimalMark applies to strings, and not to numbers", async () => {
    const { rows } = await read('{"n":"1,5"}\n{"n":1.234}', { n: numeric }, { decimalMark: "," });
    expect(rows).toEqual([{ n: "1.5" }, { n: "1.234" }]);
  });

  test("a missing key is a reject", async () => {
    expect((await read('{"t":"a"}\n{"id":null}\n{}')).rejects).toMatchObject(Array(3).fill({ column: "id" }));
  });
});

describe("properties", () => {
  test("records may order and spell them differently", async () => {
    const { rows } = await read('{"id":1,"t":"a"}\n{"T":"b","ID":2}\n{"\\u0069d":3,"t":"c"}\n{"id":4,"T":"d"}');
    expect(rows).toEqual(["a", "b", "c", "d"].map((t, index) => ({ id: String(index + 1), t })));
  });

  test("one without a column fails the file, unless its record is malformed", async () => {
    await expect(read('{"id":1}\n{"id":2,"x":1}')).rejects.toMatchObject({ code: "fields-mismatch" });
    expect((await read('{"id":1,"x":}\n{"id":2}')).rows).toEqual([{ id: "2" }]);
  });

  test("other fields are kept, however many names there are", async () => {
    const ids = Array.from({ length: 300 }, (_, id) => id);
    const content = ids.map((id) => `{"id":${id},"k${id}":1.10}`).join("\n");
    const { rows } = await read(content, { id: bigint, rest: jsonb }, { otherFields: { into: "rest" } });
    expect(rows).toEqual(ids.map((id) => ({ id: String(id), rest: `{"k${id}":1.10}` })));
  });

  test("purgeWhen looks at each record's own", async () => {
    const content = '{"id":1,"op":"D"}\n{"id":2}\n{"id":3,"op":"U"}\n{"id":4,"op":""}';
    const { places } = await read(content, idAndText, { purgeWhen: { op: ["D", ""] } });
    expect(places.map(({ purges }) => purges)).toEqual([true, false, false, true]);
  });
});

describe("shape", () => {
  test.each([
    ['{"id":2,"t":"secret', "is not valid JSON"],
    ['{"id":02}', "is not valid JSON"],
    ['{"id":2,}', "is not valid JSON"],
    ['{"id":2}{"id":4}', "is not valid JSON"],
    ["[2]", "is not a JSON object"],
    ['{"id":2,"\\u0069d":4}', "has the same property twice"],
  ])("the line %s is a reject", async (line, reason) => {
    const { rows, rejects } = await read(`{"id":1}\r\n\r\n${line}\r\n{"id":3}\r\n`);
    expect(rows).toEqual([{ id: "1" }, { id: "3" }]);
    expect(rejects).toEqual([{ record: 2, line: 3, column: null, reason, text: line }]);
  });

  test.each(["", " \n", "[]", "\uFEFF [\n]\n"])("%j has no records", async (content) => {
    expect(await read(content)).toEqual({ rows: [], places: [], rejects: [] });
  });

  test("an array cut off anywhere fails the file", async () => {
    const whole = '[{"id":1,"t":"]"},\n{"id":2}]';
    for (let length = 1; length < whole.length; length++) {
      await expect(read(whole.slice(0, length))).rejects.toThrow(/ends before its array is closed/);
    }
  });

  test.each(['[{"id":1}][{"id":2}]', '[{"id":1},]', '[,{"id":1}]'])("%s fails the file", async (content) => {
    await expect(read(content)).rejects.toMatchObject({ code: "file-unreadable" });
  });

  test("nesting stops at 100", async () => {
    const nested = (depth: number): string => `{"j":${"[".repeat(depth - 1)}${"]".repeat(depth - 1)}}`;
    expect((await read(nested(100), { j: jsonb })).rows).toHaveLength(1);
    await expect(read(nested(101), { j: jsonb })).rejects.toMatchObject({ code: "limit-exceeded" });
  });

  test.each(["", "["])("a record that never ends is refused (after %j)", async (opening) => {
    const endless = async function* (): AsyncIterable<Buffer> {
      yield Buffer.from(`${opening}{"t":"`);
      for (;;) yield Buffer.alloc(1024 * 1024, "x");
    };
    const file = { name: "a.json", size: 2 ** 40, read: endless };
    await expect(stage(json, file, readingOf(idAndText))).rejects.toMatchObject({ code: "limit-exceeded" });
  });
});

test("the declared encoding is used, and bytes outside it fail the file", async () => {
  const bytes = Buffer.from('{"id":1,"t":"\x805 D\x92Arcy"}\n{"id":2,"t":"\xe9"}\n', "latin1");
  expect((await read(bytes, idAndText, { encoding: "Cp1252" })).rows.map(({ t }) => t)).toEqual(["€5 D’Arcy", "é"]);
  await expect(read(bytes)).rejects.toMatchObject({ code: "wrong-encoding" });
});

describe("for any input", () => {
  const awkward = fc.string({ unit: fc.constantFrom(...'a"\\,]}[{\n\t é😀') });
  const nested = fc.array(fc.dictionary(awkward, awkward, { maxKeys: 2 }), { maxLength: 2 });
  const record = fc.record({ id: fc.integer(), t: fc.option(awkward), j: nested }, { requiredKeys: ["id"] });
  const size = fc.integer({ min: 1, max: 120 });

  test("the rows equal the records, whatever the layout, the blocks and the reads", async () => {
    const layout = fc.constantFrom("lines", "array", "indented array");
    await fc.assert(
      fc.asyncProperty(
        fc.array(record),
        layout,
        fc.boolean(),
        size,
        size,
        async (records, layout, hasMark, blockSize, partSize) => {
          const texts = records.map((one) => JSON.stringify(one, null, layout === "indented array" ? 2 : 0));
          const content = layout === "lines" ? texts.join("\n") : `[${texts.join(",\n")}]`;
          const { rows, places } = await read(
            hasMark ? `\uFEFF${content}` : content,
            { ...idAndText, j: jsonb },
            { blockSize },
            partSize,
          );

          expect(rows.map(({ id, j, ...rest }) => ({ ...rest, id: Number(id), j: j && JSON.parse(j) }))).toEqual(
            records,
          );
          const lineOf = (index: number): number =>
            texts.slice(0, index).reduce((line, one) => line + one.split("\n").length, 1);
          expect(places).toEqual(
            records.map((_, index) => ({ record: index + 1, line: lineOf(index), purges: false })),
          );
        },
      ),
      { seed: 1, numRuns: 300 },
    );
  });

  test("a damaged line is malformed exactly where JSON.parse says so", async () => {
    const damage = fc.constantFrom("", ...'"\\,:[]{}0-+.eEu \tn');
    await fc.assert(
      fc.asyncProperty(
        fc.json({ maxDepth: 2 }),
        fc.nat(),
        damage,
        fc.nat(1),
        async (value, place, inserted, removed) => {
          const whole = `{"a":${value},"b":-1.5e3}`;
          const at = place % whole.length;
          const line = whole.slice(0, at) + inserted + whole.slice(at + removed);
          const { rejects } = await read(`{}\n${line}\n{}`, { t: text }, { otherFields: "ignore" });
          const isValid = await Promise.resolve(line)
            .then(JSON.parse)
            .then(
              () => true,
              () => false,
            );
          expect(rejects.some(({ reason }) => reason === "is not valid JSON")).toBe(!isValid);
        },
      ),
      { seed: 1, numRuns: 2000 },
    );
  });
});

test.each(["\r\n", "\n\r", "\r", "\n"])("JSON Lines may end in %j, wherever a block does", async (lineEnd) => {
  const bytes = Buffer.from(['{"id":1}', "", '{"id":2}', '{"id":3}', ""].join(lineEnd));
  for (let size = 1; size <= bytes.length; size++) {
    const { places } = await stage(
      json,
      fileOf("a.jsonl", bytes, size),
      readingOf({ id: bigint }, { blockSize: size }),
    );
    expect(places.map(({ line }) => line)).toEqual([1, 3, 4]);
  }
});
