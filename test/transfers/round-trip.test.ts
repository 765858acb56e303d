import { buffer } from "node:stream/consumers";
import { parse } from "csv-parse/sync";
import fc from "fast-check";
import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { separatorTexts, encodings, type Encoding, type RecordSeparator } from "../../src/domain/feed.js";
import { missingPieces } from "../../src/domain/pieces.js";
import type { Input } from "../../src/transfers/header.js";
import { join, type JoinRules } from "../../src/transfers/join.js";
import { checkProperties, expiryOf } from "../../src/transfers/properties.js";
import { split, type SplitRules } from "../../src/transfers/split.js";

const quick = { seed: 7, numRuns: 600 };

function input(bytes: Buffer, readSize = 1024, name = "piece"): Input {
  async function* read() {
    for (let at = 0; at < bytes.length; at += readSize) yield bytes.subarray(at, at + readSize);
  }
  return { name, size: bytes.length, read };
}

async function piecesOf(bytes: Buffer, rules: SplitRules, readSize: number): Promise<Buffer[]> {
  const { header, ranges } = await split(input(bytes, readSize), rules);
  return ranges.map(({ start, end }) => Buffer.concat([header, bytes.subarray(start, end)]));
}

const usual: JoinRules = {
  sourceName: "a.csv",
  sourceEncoding: "UTF-8",
  encoding: "UTF-8",
  commonHeader: false,
  recordSeparator: "LF",
};

function joined(pieces: (string | Buffer)[], rules: Partial<JoinRules>, appendTo?: string | Buffer, readSize?: number) {
  const inputs = pieces.map((piece, at) => input(Buffer.from(piece), readSize, `piece ${at + 1}`));
  const target = appendTo === undefined ? undefined : input(Buffer.from(appendTo), readSize, "the target");
  return buffer(join(inputs, { ...usual, ...rules }, target));
}

/** In UTF-16, the last three hold the bytes of a line feed and a quote. In Shift_JIS, ポ ends in that of `|`. */
const characters = [...'ab ,;"\r\néЖ€ポ表😀ਊĊ∢'];
const fits = (character: string, encoding: Encoding) =>
  encoding.startsWith("UTF") || iconv.decode(iconv.encode(character, encoding), encoding) === character;

const files = fc
  .record({
    from: fc.constantFrom(...encodings),
    other: fc.option(fc.constantFrom(...encodings)),
    recordSeparator: fc.constantFrom<RecordSeparator>("CR-LF", "LF-CR", "CR", "LF"),
    header: fc.boolean(),
    isEnded: fc.boolean(),
    readSize: fc.integer({ min: 1, max: 40 }),
    size: fc.integer({ min: 1, max: 9 }),
    fields: fc.array(fc.array(fc.constantFrom(...characters), { maxLength: 5 }), { minLength: 1, maxLength: 9 }),
  })
  .map(({ from, other, fields, isEnded, ...rest }) => {
    const to = other ?? from;
    const values = fields.map((field) => field.filter((one) => fits(one, from) && fits(one, to)).join(""));
    const quoted = (value: string) => (/[",;\r\n]/.test(value) ? `"${value.replaceAll('"', '""')}"` : value);
    const separator = separatorTexts[rest.recordSeparator];
    const text = values.map((value, at) => `${at},${quoted(value)}`).join(separator) + (isEnded ? separator : "");
    return { ...rest, from, to, values, separator, text, bytes: iconv.encode(text, from) };
  });

test("join undoes split, whatever the encodings and wherever the cuts fall", async () => {
  const property = fc.asyncProperty(files, fc.constantFrom("bytes", "records", "parts"), async (file, by) => {
    const { from, to, header, recordSeparator, readSize } = file;
    const rules = { by, size: 1, header, recordSeparator, encoding: from };
    const headerLength = (await split(input(file.bytes), { ...rules, by: "parts" })).header.length;
    const size = file.size + (by === "bytes" ? headerLength : 0);
    const pieces = await piecesOf(file.bytes, { ...rules, size }, readSize);
    if (by === "parts") expect(pieces).toHaveLength(size);
    if (by === "bytes") expect(pieces.filter((piece) => piece.length > size)).toEqual([]);

    const joining = { sourceEncoding: from, encoding: to, commonHeader: header, recordSeparator };
    const once = await joined(pieces, joining, undefined, readSize);
    expect(once).toEqual(iconv.encode(file.text, to));
    if (!header) return;
    const records = iconv.decode(file.bytes.subarray(headerLength), from.replace(/16$/, "16LE"));
    const ended = file.text.endsWith(file.separator) ? file.text : file.text + file.separator;
    expect(await joined(pieces, joining, once, readSize)).toEqual(iconv.encode(ended + records, to));
  });
  await fc.assert(property, quick);
});

test("a split by records cuts only where csv-parse ends one", async () => {
  const property = fc.asyncProperty(
    files,
    async ({ bytes, from, size, recordSeparator, separator, values, readSize }) => {
      const pieces = await piecesOf(
        bytes,
        { by: "records", size, header: false, recordSeparator, encoding: from },
        readSize,
      );
      const texts = pieces.map((piece) => iconv.decode(piece, from.replace(/16$/, "16LE")));
      const runs = texts.map((text) => parse(text, { record_delimiter: separator }).map(([, value]) => value));
      expect(runs.flat()).toEqual(values);
      expect(runs.slice(0, -1).filter((run) => run.length !== size)).toEqual([]);
    },
  );
  await fc.assert(property, quick);
});

test("any bytes pass untouched where the encodings are the same", async () => {
  const property = fc.asyncProperty(fc.uint8Array(), fc.constantFrom(...encodings), async (array, encoding) => {
    const bytes = Buffer.from(array);
    const pieces = await piecesOf(
      bytes,
      { by: "bytes", size: 3, header: false, recordSeparator: "LF", encoding: "UTF-8" },
      2,
    );
    expect(await joined(pieces, { encoding, sourceEncoding: encoding }, bytes)).toEqual(Buffer.concat([bytes, bytes]));
  });
  await fc.assert(property, { ...quick, numRuns: 100 });
});

test("an append follows the byte order of its target, and adds no second mark", async () => {
  const target = iconv.encode("\uFEFFid\n1\n", "UTF-16BE");
  const piece = iconv.encode("id\n2\n", "UTF-16");
  const rules = { encoding: "UTF-16", sourceEncoding: "UTF-16", commonHeader: true } as const;
  expect(await joined([piece], rules, target)).toEqual(iconv.encode("\uFEFFid\n1\n2\n", "UTF-16BE"));
});

test.each([
  ["The header of piece 2", () => joined(["id\n1\n", "secret\n2\n"], { commonHeader: true })],
  ["differs from that of the target", () => joined(["secret\n1\n"], { commonHeader: true }, "id\n0\n")],
  ["first megabyte", () => joined(["secret".repeat(200_000)], { commonHeader: true }, undefined, 65_536)],
  ["ISO-8859-1 cannot write", () => joined(["secret €"], { encoding: "ISO-8859-1" })],
  ["are not UTF-8 text", () => joined(["secret", Buffer.from([0xe2, 0x82])], { encoding: "UTF-16" })],
])("refuses, without showing a record: %s", async (words, joining) => {
  await expect(joining()).rejects.toThrow(words);
  await expect(joining()).rejects.not.toThrow("secret");
});

test("pieces count from 0 or from 1", () => {
  expect([missingPieces([0, 1, 2], 3), missingPieces([1, 2, 3], 3)]).toEqual([null, null]);
  expect(missingPieces([1, 2], 3)).toBe("3 (or 0)");
  expect(missingPieces([0, 2, 7], 9)).toBe("1, 3-6, 8");
});

test("expiry is a day by default, follows the calendar, and takes both spellings", () => {
  const piece = {
    TransferId: "t",
    SourceName: "a",
    PieceNumber: "1",
    TotalPieces: 1,
    StartTime: Date.UTC(2027, 0, 31),
  };
  const expiry = (more: object) =>
    expiryOf(checkProperties({ ...piece, ...more }, "it"))
      .toISOString()
      .slice(0, 13);
  expect(expiry({})).toBe("2027-02-01T00");
  expect(expiry({ TargetExpirationType: "Months", TargetExpiration: 1 })).toBe("2027-02-28T00");
  expect(expiry({ TargeExpirationType: "Hours", TargetExpiration: "5" })).toBe("2027-01-31T05");
});
