import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import type { ValueType } from "../../src/domain/column.js";
import { describeTable } from "../../src/postgres/catalog/table.js";
import { Database } from "../../src/postgres/database.js";
import { ValueConverter } from "../../src/records/values/index.js";
import { freshDatabase, type TestDatabase } from "../support/database.js";

let database: TestDatabase;
let db: Database;
const types = new Map<string, ValueType>();

beforeAll(async () => {
  database = await freshDatabase();
  // Settings under which Postgres would misread a careless spelling.
  db = new Database(`${database.url}?options=${encodeURIComponent("-c datestyle=ISO,DMY -c timezone=Asia/Tokyo")}`, 1);
  await db.run("create type mood as enum ('up', 'down')");
});
afterAll(async () => {
  await db.close();
  await database.drop();
});

async function converterFor(type: string, spelling = {}) {
  if (!types.has(type)) {
    await db.run(`drop table if exists one; create table one (v ${type})`);
    types.set(type, (await describeTable(db, "one")).columns[0].type);
  }
  return new ValueConverter(types.get(type)!, { timeZone: "UTC", ...spelling });
}

async function stored(type: string, text: unknown) {
  const shown = type === "timestamptz" ? "at time zone 'UTC'" : "";
  return (await db.one<{ v: string }>(`select ($1::text::${type} ${shown})::text as v`, [text])).v;
}

test.each<[type: string, sent: string, expected: string, spelling?: object]>([
  ["integer", " 3.0 ", "3"],
  ["integer", "+1,234,567", "1234567"],
  ["integer", "1,234", "1234", { decimalMark: "." }],
  ["integer", "1.234", "1234", { decimalMark: "," }],
  ["integer", "1.2e3", "1200"],
  ["smallint", "-32768", "-32768"],
  ["bigint", "9007199254740993", "9007199254740993"],
  ["numeric(8,2)", "2.500", "2.50"],
  ["numeric(8,2)", "1,234.50", "1234.50"],
  ["numeric(8,2)", "1 234,5", "1234.50", { decimalMark: "," }],
  ["numeric(2,2)", "0.5", "0.50"],
  ["numeric(2,-2)", "1200", "1200"],
  ["numeric(2,4)", "0.0012", "0.0012"],
  ["numeric", "1.10", "1.10"],
  ["numeric", "-15e-3", "-0.015"],
  ["real", "0.1", "0.1"],
  ["real", "16777216", "1.6777216e+07"],
  ["double precision", "0.30000000000000004", "0.30000000000000004"],
  ["double precision", "-Infinity", "-Infinity"],
  ["boolean", "yes", "true"],
  ["boolean", " N", "false"],
  ["text", "00420", "00420"],
  ["varchar(2)", "😀é", "😀é"],
  ["date", "4 Mar 2026", "2026-03-04"],
  ["date", "March 4, 2026", "2026-03-04"],
  ["date", "04-MAR-2026", "2026-03-04"],
  ["date", "2026/03/04", "2026-03-04"],
  ["date", "20260304", "2026-03-04"],
  ["date", "13/04/2026", "2026-04-13"],
  ["date", "2026-03-04 00:00:00", "2026-03-04"],
  ["date", "03/04/2026", "2026-04-03", { dateFormat: "dd/MM/yyyy" }],
  ["date", "3/4/26", "2026-03-04", { dateFormat: "MM/dd/yy" }],
  ["date", "2026-03-04", "2026-04-03", { dateFormat: "yyyy-dd-MM" }],
  ["time", "2:30 PM", "14:30:00"],
  ["timestamp", "03.04.2026 5:06", "2026-04-03 05:06:00", { dateFormat: "dd.MM.yyyy" }],
  ["timestamp(0)", "2026-03-04T05:06:07.000", "2026-03-04 05:06:07"],
  ["timestamptz", "2031-05-06T07:08:09.000321+0200", "2031-05-06 05:08:09.000321"],
  ["timestamptz", "2026-03-04 05:06", "2026-03-04 05:06:00"],
  ["timestamptz", "2026-03-29 03:00", "2026-03-29 01:00:00", { timeZone: "Europe/Berlin" }],
  ["timestamptz", "2026-03-29 01:59", "2026-03-29 00:59:00", { timeZone: "Europe/Berlin" }],
  ["uuid", "{6BA7B810-9DAD-11D1-80B4-00C04FD430C8}", "6ba7b810-9dad-11d1-80b4-00c04fd430c8"],
  ["mood", "up", "up"],
  ["jsonb", '{"n": 9007199254740993, "t": "\\\\u0000"}', '{"n": 9007199254740993, "t": "\\\\u0000"}'],
  ["integer[]", "[[1, 2], [3, null]]", "{{1,2},{3,NULL}}"],
  ["text[]", '{a b, "c\\"", NULL, "NULL"}', '{"a b","c\\"",NULL,"NULL"}'],
  ["date[]", "{}", "{}"],
])("%s takes %j as %s", async (type, sent, expected, spelling) => {
  expect(await stored(type, (await converterFor(type, spelling)).convert(sent))).toBe(expected);
});

test.each<[type: string, sent: string, reason: string, spelling?: object]>([
  ["integer", "2.6", "decimals"],
  ["integer", "1,234", "`decimalMark`"],
  ["integer", "1.23457E+15", "spreadsheet"],
  ["numeric(8,2)", "1,2346E+11", "spreadsheet", { decimalMark: "," }],
  ["integer", "0x1F", "not a number"],
  ["integer", "2147483648", "range"],
  ["numeric(8,2)", "1.005", "rounded"],
  ["numeric(8,2)", "1,5", "`decimalMark`"],
  ["numeric(8,2)", "1000000", "too large"],
  ["numeric(8,2)", "NaN", "not a number"],
  ["numeric(2,-2)", "1210", "rounded"],
  ["real", "16777217", "exactly"],
  ["double precision", "1e-400", "exactly"],
  ["boolean", "maybe", "none of"],
  ["varchar(3)", "abc ", "longer"],
  ["text", "a\0b", "NUL"],
  ["date", "03/04/2026", "`dateFormat`"],
  ["date", "today", "not a date"],
  ["date", "2026-02-29", "does not exist"],
  ["date", "2026-03-04 10:00", "time of day"],
  ["time", "24:00:00", "does not exist"],
  ["timestamp", "2026-03-04T10:00:00+05:00", "offset"],
  ["timestamp", "2026-03-04T10:00:00.0000001", "decimals"],
  ["timestamptz", "2026-03-29 02:30", "never", { timeZone: "Europe/Berlin" }],
  ["timestamptz", "2026-10-25 02:30", "twice", { timeZone: "Europe/Berlin" }],
  ["mood", "UP", "label"],
  ["bytea", "deadbeef", "\\x"],
  ["jsonb", '"\\u0000"', "NUL"],
  ["jsonb", "1e999999", "huge"],
  ["json", "{a: 1}", "not valid"],
  ["numeric(8,2)[]", "{1.005}", "element"],
  ["integer[]", "[[1], [2, 3]]", "uneven"],
  ["integer[]", "{1,,2}", "not an array"],
])("%s rejects %j", async (type, sent, reason, spelling) => {
  expect((await converterFor(type, spelling)).convert(sent)).toEqual({ reason: expect.stringContaining(reason) });
});

const number = fc.stringMatching(/^-?[0-9]{0,20}(\.[0-9]{0,4})?(e-?[0-9]{1,2})?$/, { size: "medium" });
const moment = fc.stringMatching(
  /^[012]0[02][04]-[01][0-3]-[0-3][019]([T ][0-2][034]:[056]9:[056]0(\.[0-9]{0,7})?(Z|[-+][01][056](:[36]0)?)?)?$/,
);

const localMoment = fc.stringMatching(
  /^[0-3][0129][/.][01][0-3][/.][012]0[02][04]([T ][01][034]:[05]9:[056]0(\.[0-9]{0,2})?Z?)?$/,
);

/** What the fast path hands to COPY, if anything. */
function plainOf({ rule }: ValueConverter, text: string) {
  const bytes = Buffer.from(`${text}?`);
  const end = rule.makePlain(bytes, 0, text.length);
  return end < 0 ? undefined : bytes.toString("utf8", 0, end);
}

test.each([
  ...["smallint", "bigint", "numeric(5,2)", "numeric(2,-1)", "real", "double precision"].map((type) => [type, number]),
  ["numeric(5,2)", fc.stringMatching(/^-?[0-9]{0,4}([.,][0-9]{0,3})?$/), { decimalMark: "," }],
  ...["date", "timestamp(3)", "timestamptz"].map((type) => [type, moment]),
  ["timestamptz", moment, { timeZone: "Europe/Berlin" }],
  ...["date", "timestamptz"].flatMap((type) =>
    ["dd/MM/yyyy", "MM.dd.yyyy"].map((dateFormat) => [type, fc.oneof(moment, localMoment), { dateFormat }]),
  ),
  ["timestamp", localMoment, { dateFormat: "dd/MM/yyyy HH:mm:ss" }],
  ["integer[]", fc.stringMatching(/^[{[][{}[\],1 "]{0,7}[}\]]$/)],
  ["jsonb", fc.stringMatching(/^"(\\u(0000|d83d|de00|0041)|\\\\|u0000){0,3}"$/)],
])(
  "Postgres takes what the rule for %s lets through, and the fast path stores the same",
  async (type, texts, spelling) => {
    const converter = await converterFor(type, spelling);
    let accepted = 0;
    for (const text of fc.sample(texts, { seed: 20_270_102, numRuns: spelling ? 4_000 : 1_000 })) {
      const converted = converter.convert(text);
      const plain = plainOf(converter, text);
      if (typeof converted !== "string" && plain === undefined) continue;
      const value = await stored(type, converted);
      if (plain !== undefined) expect(await stored(type, plain)).toBe(value);
      if (/int$|numeric/.test(type) && !spelling)
        expect(await db.one("select $1::numeric = $2::numeric as same", [text, value])).toEqual({ same: true });
      accepted++;
    }
    expect(accepted).toBeGreaterThan(10);
  },
);

test.each<[type: string, sent: string, plain: string, spelling?: object]>([
  ["date", "31/01/2027", "2027-01-31", { dateFormat: "dd/MM/yyyy" }],
  ["timestamp", "01-31-2027 23:59:00", "2027-01-31 23:59:00", { dateFormat: "MM-dd-yyyy HH:mm:ss" }],
  ["timestamptz", "2027-01-31 23:59:00", "2027-01-31 23:59:00Z"],
  ["numeric(8,2)", "-12,50", "-12.50", { decimalMark: "," }],
])("%s takes %s on the fast path", async (type, sent, plain, spelling) => {
  expect(plainOf(await converterFor(type, spelling), sent)).toBe(plain);
});
