import { existsSync, readdirSync, readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { parse } from "csv-parse/sync";
import { stringify } from "csv-stringify/sync";
import fc from "fast-check";
import iconv from "iconv-lite";
import { describe, expect, test } from "vitest";
import { separatorTexts, type Feed } from "../../src/domain/feed.js";
import { countRecords, planFile, readChunk } from "../../src/records/index.js";
import { bigint, fileOf, jsonb, readingOf, stagedOf, text } from "./typed-formats.js";

async function read(
  content: string | Buffer,
  feed: Partial<Feed> = {},
  { types = { id: bigint, v: text }, partSize = 65_536, name = "a.csv" } = {},
) {
  const [file, reading] = [fileOf(name, Buffer.from(content), partSize), readingOf(types, feed)];
  const blocks = [];
  for (const chunk of (await planFile(file, reading)).chunks) {
    for await (const block of readChunk(file, reading, JSON.parse(JSON.stringify(chunk)))) blocks.push(block);
  }
  return stagedOf(blocks, reading);
}

const bytes = (latin1: string) => Buffer.from(latin1, "latin1");
const pairs = async (...input: Parameters<typeof read>) => (await read(...input)).rows.map(({ id, v }) => [id, v]);

describe("wherever blocks and reads end", () => {
  test.each<[string, Buffer, Partial<Feed>, string[]]>([
    ["a quoted line break", bytes('id,v\n1,a\n2,"top\n9,fake"\n3,c\n'), {}, ["a", "top\n9,fake", "c"]],
    ["CR-LF", bytes("id,v\r\n1,k\r\n2,m\r\n"), {}, ["k", "m"]],
    ["mixed line ends", bytes("id,v\n1,Leeds\r\n2,York\r3,Bath\n\r"), {}, ["Leeds", "York", "Bath"]],
    ["a line break unlike the file's", bytes('id,v\r\n1,"Flat 2\nMill Lane"\r\n'), {}, ["Flat 2\nMill Lane"]],
    ["a bare LF under CR-LF", bytes("id,v\r\n1,a\nb\r\n"), { csv: { recordSeparator: "CR-LF" } }, ["a\nb"]],
    ["quotes inside unquoted fields", bytes('id,v\n1,9" tin\n2,lid\n3,7" tin\n'), {}, ['9" tin', "lid", '7" tin']],
    ["what COPY treats specially", bytes("id,v\n1,\\.\n2,\\N\n3,a\tb\n"), {}, ["\\.", "\\N", "a\tb"]],
    ["a delimiter of two bytes", Buffer.from("v§id\nééé§1\n¨¨§2\n"), { csv: { delimiter: "§" } }, ["ééé", "¨¨"]],
    [
      "a delimiter of two characters",
      bytes("v||id\na|b||1\nlonger||2\n"),
      { csv: { delimiter: "||" } },
      ["a|b", "longer"],
    ],
    ["UTF-8", bytes("id,v\n1,Ren\xC3\xA9e\n"), {}, ["Renée"]],
    ["Cp1252", bytes("id,v\n1,\x805 D\x92Arcy\n"), { encoding: "Cp1252" }, ["€5 D’Arcy"]],
    ["ISO-8859-1", bytes("id,v\n1,\x80\xE9\n"), { encoding: "ISO-8859-1" }, ["\x80é"]],
    ["Shift_JIS", iconv.encode("id|v\n1|ポ表①\n", "cp932"), { encoding: "Shift_JIS" }, ["ポ表①"]],
    ["EUC-JP", iconv.encode("id,v\n1,東京\n", "euc-jp"), { encoding: "EUC-JP" }, ["東京"]],
    ["UTF-16", Buffer.from("\uFEFFid\tv\r\n1\t😀\r\n", "utf16le"), { encoding: "UTF-16" }, ["😀"]],
    ["a trailer", bytes("id,v\n1,a\n2,b\nEND,2\n\n"), { csv: { trailer: "END,(?<count>\\d+)" } }, ["a", "b"]],
  ])("%s", async (_, content, feed, values) => {
    for (let size = 1; size <= content.length; size++) {
      const { rows, rejects } = await read(content, { ...feed, blockSize: size }, { partSize: size });
      expect({ rows, rejects }).toEqual({ rows: values.map((v, at) => ({ id: `${at + 1}`, v })), rejects: [] });
    }
  });
});

test.each([
  ["a byte-order mark", '\uFEFF"id",v\n1,a\n2,b\n'],
  ["semicolons", "id;v\n1;a\n2;b\n"],
  ["tabs", "id\tv\n1\ta\n2\tb\n"],
  ["pipes", "id|v\n1|a\n2|b\n"],
  ["another case, order and spacing", " V ,I_D\na,1\nb,2\n"],
  ["titles", "Customers, as of today\nsep=;\n;\nid;v\n1;a\n2;b\n"],
  ["blank lines and bare separators", "\nid,v\n\n1,a\n,\n  \n2,b\n,,\n\n"],
  ["a final Ctrl-Z", "id,v\r\n1,a\r\n2,b\r\n\x1A"],
  ["no final line end", "id,v\n1,a\n2,b"],
  ["a delimiter after every field", "id,v,\n1,a,\n2,b,\n"],
])("%s give the same records and the same count", async (_, content) => {
  expect(await pairs(content)).toEqual([
    ["1", "a"],
    ["2", "b"],
  ]);
  expect(await countRecords(fileOf("a.csv", Buffer.from(content)), readingOf({}).feed)).toMatchObject({ records: 2 });
});

test("a file without the feed's version has only rejects, unless it purges", async () => {
  const { rows, rejects } = await read("id\n1\n2\n", { version: "v" });
  expect(rows).toEqual([]);
  expect(rejects.map(({ column }) => column)).toEqual(["v", "v"]);
  expect((await read("id\n1\n2\n", { version: "v", action: "purge" })).rejects).toEqual([]);
});

test("an empty field is NULL, and a quoted one is empty only in text", async () => {
  const { rows } = await read(
    'id,v,n\n1,"",""\n2,,\n3,NULL,NULL\n4,"NULL",1\n',
    { csv: { nullText: "NULL" } },
    { types: { id: bigint, v: text, n: bigint } },
  );
  expect(rows.map(({ v, n }) => [v, n])).toEqual([
    ["", null],
    [null, null],
    [null, null],
    ["NULL", "1"],
  ]);
});

test("a reject has its record, its line and its text, and the others load untrimmed", async () => {
  const { rows, rejects } = await read('title\nid,v\n1, x \n2,"a\nb",z\n\n3\n4,a\0b\n,a\n6,"a"b\n');
  expect(rows).toEqual([{ id: "1", v: " x " }]);
  expect(rejects).toMatchObject([
    { record: 2, line: 4, column: null, reason: "has 3 fields instead of 2", text: '2,"a\nb",z' },
    { record: 3, line: 7, reason: "has 1 field instead of 2" },
    { record: 4, line: 8, column: "v", reason: expect.stringContaining("NUL") },
    { record: 5, line: 9, column: "id" },
    { record: 6, line: 10, reason: expect.stringContaining("after the closing quote") },
  ]);
});

test("csv.fields, columns and otherFields say what the fields are", async () => {
  expect(await pairs("1;a\n", { csv: { fields: ["id", "v"] } })).toEqual([["1", "a"]]);
  expect(await pairs("CustNo::v\n1::a:b\n", { columns: { id: "CustNo" }, csv: { delimiter: "::" } })).toEqual([
    ["1", "a:b"],
  ]);
  expect(await pairs("id,x,v\n1,x,a\n", { otherFields: "ignore" })).toEqual([["1", "a"]]);
  const { rows } = await read(
    "id,Zip,Note\n1,00420,\n",
    { otherFields: { into: "rest" } },
    { types: { id: bigint, rest: jsonb } },
  );
  expect(JSON.parse(rows[0].rest!)).toEqual({ Zip: "00420", Note: null });
});

test.each<[string, string | Buffer, Partial<Feed>, string, string]>([
  ["a field without a column", "id,x\n1,2\n", {}, "fields-mismatch", "otherFields"],
  ["a field twice", "id,v,V\n1,a,b\n", {}, "fields-mismatch", "both fit"],
  ["other line ends", "id,v\n1,a\n", { csv: { recordSeparator: "CR-LF" } }, "fields-mismatch", "recordSeparator"],
  ["a header that runs into a record", 'id,"x\n1,a"\n', {}, "fields-mismatch", 'field "x",'],
  ["no header", "1,a\n", {}, "fields-mismatch", "csv.fields"],
  ["another encoding", bytes("id,v\n1,Ren\xE9e\n"), {}, "wrong-encoding", "`encoding`"],
  ["undeclared UTF-16", Buffer.from("id,v\n1,a\n", "utf16le"), {}, "wrong-encoding", "`encoding`"],
  ["an unclosed quote", 'id,v\n1,a\n2,"b\n3,c\n', {}, "file-unreadable", "line 3"],
  ["a record over 16 MB", `id,v\n1,"${"x\n".repeat(9_000_000)}`, {}, "limit-exceeded", "line 2"],
  ["a missing trailer", "id,v\n1,a\n", { csv: { trailer: "END" } }, "file-unreadable", "csv.trailer"],
  [
    "a trailer with another count",
    "id,v\n1,a\nEND 2\n",
    { csv: { trailer: "END (?<count>\\d+)" } },
    "count-mismatch",
    "says 2",
  ],
])("%s fails the file", async (_, content, feed, code, said) => {
  await expect(read(content, feed)).rejects.toMatchObject({ code, message: expect.stringContaining(said) });
});

test.each<[string, Partial<Feed>]>([
  ["1,US,secret\n2,ID,secret\n", {}],
  ["1,US,secret\n2,ID,secret\n", { otherFields: "ignore" }],
  ["secret,ID,secret\n", {}],
  ["ID,secret@example.com\n", {}],
  ["ID,1secret,id\n", {}],
])("a value that spells the key's name makes no header, and no value is quoted: %j", async (content, feed) => {
  const error = await read(content, feed).catch((thrown) => thrown);
  expect(error).toMatchObject({ code: "fields-mismatch", message: expect.stringContaining("csv.fields") });
  expect(error.message).not.toContain("secret");
});

test("a title may be as wide as the header", async () => {
  expect(await pairs("Exported,2027-01-15\nid,v\n1,a\n")).toEqual([["1", "a"]]);
});

test("a rewrite that keeps the size is noticed", async () => {
  const reading = readingOf({ id: bigint });
  const [chunk] = (await planFile(fileOf("a.csv", bytes("id\n1\n")), reading)).chunks;
  const blocks = readChunk(fileOf("a.csv", bytes("id\n2\n")), reading, chunk);
  await expect(blocks[Symbol.asyncIterator]().next()).rejects.toMatchObject({ code: "file-changed" });
});

test("a compressed file that runs far past its count is stopped", async () => {
  const file = fileOf("a.csv.gz", gzipSync(`id\n${"1\n".repeat(2_000_000)}`));
  const reading = { ...readingOf({ id: bigint }), declared: 5 };
  const [chunk] = (await planFile(file, reading)).chunks;
  await expect(readChunk(file, reading, chunk)[Symbol.asyncIterator]().next()).rejects.toMatchObject({
    code: "count-mismatch",
  });
});

test("a file that is not encrypted cannot get round a required signature", async () => {
  const reading = { ...readingOf({ id: bigint }), decrypt: { privateKey: "key.asc", signedBy: "sender.asc" } };
  await expect(planFile(fileOf("a.csv", bytes("id\n1\n")), reading)).rejects.toMatchObject({
    code: "decryption-failed",
  });
});

const spectrum = "../shared/corpora/csv-spectrum";

test("csv-spectrum loads to its expected values", async ({ skip }) => {
  skip(!existsSync(spectrum), `${spectrum} is absent`);
  const names = readdirSync(`${spectrum}/csvs`);
  expect(names).toHaveLength(11);
  for (const name of names) {
    const expected = JSON.parse(readFileSync(`${spectrum}/json/${name.replace(".csv", ".json")}`, "utf8"));
    const types = Object.fromEntries(Object.keys(expected[0]).map((field) => [field, text]));
    expect((await read(readFileSync(`${spectrum}/csvs/${name}`), {}, { types })).rows).toEqual(expected);
  }
});

const seeded = { seed: 20_270_102, numRuns: 400 };
const awkward = (...more: string[]) =>
  fc.string({ unit: fc.constantFrom(...',;|\t"\n\r\\ aN.', ...more), maxLength: 12 });

test("any records, dialect, encoding and block size come back as they were", async () => {
  const encodings = fc.constantFrom(
    ["UTF-8", "😀"],
    ["UTF-16LE", "😀"],
    ["UTF-16BE", "é"],
    ["Cp1252", "€"],
    ["ISO-8859-9", "ğ"],
    ["Shift_JIS", "ポ"],
    ["EUC-JP", "東"],
  );
  const files = encodings.chain(([encoding, letter]) =>
    fc.record({
      encoding: fc.constant(encoding),
      values: fc.array(fc.option(awkward(letter))),
      delimiter: fc.constantFrom(...",;|\t"),
      separator: fc.constantFrom(...Object.values(separatorTexts)),
      blockSize: fc.integer({ min: 1, max: 200 }),
      partSize: fc.integer({ min: 1, max: 50 }),
      quoted: fc.boolean(),
    }),
  );
  await fc.assert(
    fc.asyncProperty(files, async ({ encoding, values, delimiter, separator, blockSize, partSize, quoted }) => {
      const rows = values.map((v, id) => ({ id: `${id}`, v }));
      const options = { delimiter, record_delimiter: separator, quoted_string: quoted, quoted_match: /^$|[\r\n]/ };
      const content = iconv.encode(stringify([["id", "v"], ...rows.map(({ id, v }) => [id, v])], options), encoding);
      expect((await read(content, { encoding, blockSize }, { partSize })).rows).toEqual(rows);
    }),
    seeded,
  );
});

test("the scan agrees with csv-parse on what a record is, on damaged input too", async () => {
  const record_delimiter = Object.values(separatorTexts);
  await fc.assert(
    fc.asyncProperty(fc.array(awkward('""', "x,y\n")), fc.integer({ min: 1, max: 40 }), async (pieces, size) => {
      const body = pieces.join("");
      const reading = read(`a,b\n${body}`, { blockSize: size }, { types: { a: text, b: text }, partSize: size });
      let parsed;
      try {
        parsed = parse(body, { relax_quotes: true, relax_column_count: true, record_delimiter, raw: true });
      } catch {
        await expect(reading).rejects.toMatchObject({ code: "file-unreadable" });
        return;
      }
      const records = parsed.filter(({ raw }) => /[^\s,]/.test(raw)).map(({ record }) => record);
      const { rows, places, rejects } = await reading;
      expect(rows.length + rejects.length).toBe(records.length);
      expect(rows.map(({ a, b }) => [a ?? "", b ?? ""])).toEqual(places.map(({ record }) => records[record - 1]));
      for (const { record, reason } of rejects) {
        if (reason.includes("quote")) expect(records[record - 1].some((field) => field.startsWith('"'))).toBe(true);
        else expect(reason).toContain(`has ${records[record - 1].length} field`);
      }
    }),
    { ...seeded, numRuns: 2_000 },
  );
});
