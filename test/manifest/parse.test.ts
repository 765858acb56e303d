import iconv from "iconv-lite";
import { describe, expect, test } from "vitest";
import { parseManifest, type ParsedManifest } from "../../src/manifest/index.js";

const parse = (xml: string | Buffer): ParsedManifest => parseManifest(Buffer.from(xml), "m.xml");
const file = (name: string, count: number | string = 1, more = "") =>
  `<file><name>${name}</name><recordCount>${count}</recordCount>${more}</file>`;
const manifestOf = (files: string, total: number | string = 1) =>
  `<manifest><processType>Orders</processType><totalRecordCount>${total}</totalRecordCount><files>${files}</files></manifest>`;
const listing = (...files: object[]) => ({
  kind: "manifest",
  manifest: { processType: "Orders", totalRecordCount: files.length, files },
});
const plain = manifestOf(file("a.csv"));

describe("a manifest", () => {
  test.each([
    ["a default namespace", plain.replace("<manifest>", '<manifest xmlns="urn:x" note="a > b">')],
    ["prefixes", plain.replace(/<(\/?)/g, "<$1m:")],
    ["names in another case", plain.replace(/<.*?>/g, (tag) => tag.toUpperCase())],
    ["spaces around values", plain.replaceAll(">", ">\r\n\t ")],
    ["comments", `<!-- <!DOCTYPE x> <other> -->${plain.replace("a.csv", "a<!-- </manifest> -->.csv")}<!-- end -->`],
    ["CDATA", plain.replace("a.csv", "<![CDATA[a]]><![CDATA[]]>.csv")],
    ["character references", plain.replace("a.csv", "&#97;&#x2E;csv")],
    ["other elements", plain.replace("<files>", "<sender><name>x</name><manifest/></sender><files><note/>")],
    ["empty optional elements", manifestOf(file("a.csv", 1, "<size/><sha256> </sha256><processType/>"))],
    ["a blank line above the declaration", `\n<?xml version="1.0"?><?xml-stylesheet href="a.xsl"?>${plain}`],
    ["UTF-16 declared in UTF-8", `<?xml version="1.0" encoding="utf-16"?>${plain}`],
  ])("may have %s", (_, xml) => expect(parse(xml)).toEqual(listing({ name: "a.csv", recordCount: 1 })));

  test.each([
    ["0042", "0042"],
    ["1e5", "1e5"],
    ["a&amp;lt;b", "a&lt;b"],
    ["<![CDATA[a &amp; b]]>", "a &amp; b"],
  ])("keeps the name %s", (written, name) =>
    expect(parse(manifestOf(file(written)))).toEqual(listing({ name, recordCount: 1 })),
  );

  test("carries a file's size, checksum and process type", () => {
    const more = `<size>0</size><sha256>${"AB".repeat(32)}</sha256><processType>Purge</processType>`;
    expect(parse(manifestOf(file("a", 1, more)))).toEqual(
      listing({ name: "a", recordCount: 1, size: 0, sha256: "ab".repeat(32), processType: "Purge" }),
    );
  });

  test("may list no file", () => expect(parse(manifestOf("", 0))).toEqual(listing()));

  test.each([
    ["windows-1252", "€’.csv"],
    ["ISO-8859-2", "żółć.csv"],
    ["Shift_JIS", "顧客.csv"],
  ])("is read in its declared %s", (encoding, name) => {
    const xml = `<?xml version='1.0' encoding='${encoding}'?>${manifestOf(file(name))}`;
    expect(parse(iconv.encode(xml, encoding))).toEqual(listing({ name, recordCount: 1 }));
  });
});

test.each(["<invoice><manifest/></invoice>", '<?xml version="1.0"?><manifests><cut', "<!DOCTYPE html><html></html>"])(
  "%s is foreign",
  (xml) => expect(parse(xml)).toEqual({ kind: "foreign" }),
);

test("a manifest cut off after a file is incomplete, and names its process type", () => {
  expect(parse(plain.slice(0, plain.indexOf("</files>")))).toMatchObject({
    kind: "incomplete",
    processType: "Orders",
    problem: { code: "manifest-invalid", message: expect.stringContaining("m.xml ends after") },
  });
});

test.each([
  ["id,name\n1,Uma\n", "It does not start with a tag."],
  [`\n\n${plain.replace("</manifest>", "</manifst>")}`, "not well-formed XML at line 3"],
  [plain.replace("</file>", ""), "not well-formed"],
  [plain + plain, "not well-formed"],
  [`${plain}<manifest/>`, "m.xml has <manifest> 2 times"],
  [manifestOf(file("a&b")), "not well-formed"],
  [`<!DOCTYPE manifest [<!ENTITY a "b">]>${plain}`, "has a DOCTYPE"],
  [manifestOf(file("a&foo;")), "unknown &entity;"],
  [manifestOf(file("a&#1;b")), "in <name>, which must hold one line"],
  ["<manifest/>", "m.xml has no <processType>."],
  [plain.replace("<files>", "<files/><files>"), "has <files> 2 times"],
  [manifestOf("<file><recordCount>1</recordCount></file>"), "<file> number 1 in m.xml has no <name>."],
  [manifestOf("<file><name>a.csv</name></file>"), "The entry for a.csv in m.xml has no <recordCount>."],
  [manifestOf(file("")), "has nothing in <name>"],
  [manifestOf(file("a", "1,300")), 'has "1,300" in <recordCount>'],
  [manifestOf(file("a", -1)), "whole number"],
  [manifestOf(file("a", "9007199254740993")), "whole number"],
  [manifestOf(file("a", 1, "<sha256>abc</sha256>")), "64 hex digits"],
  [manifestOf(`${"<a>".repeat(200)}${"</a>".repeat(200)}`, 0), "over 100 deep"],
  [`<?xml version="1.0" encoding="EBCDIC-X"?>${plain}`, "cannot be read as EBCDIC-X"],
  [Buffer.from(manifestOf(file("caf\xE9.csv")), "latin1"), "cannot be read as UTF-8"],
])("invalid manifest %#", (xml, finding) => {
  expect(parse(xml)).toMatchObject({
    kind: "invalid",
    problem: { code: "manifest-invalid", message: expect.stringContaining(finding) },
  });
});

test("a total that is not the sum is refused with both figures", () => {
  expect(parse(manifestOf(file("a", 700) + file("b", 599), 1300))).toMatchObject({
    kind: "invalid",
    processType: "Orders",
    problem: { code: "count-mismatch", message: expect.stringMatching(/m\.xml.*1,300.*1,299/) },
  });
});

describe("limits", () => {
  const withFiles = (count: number) =>
    manifestOf(Array.from({ length: count }, (_, index) => file(`&amp;&#97;${index}`)).join(""), count);
  const refused = { kind: "invalid", processType: "Orders", problem: { code: "limit-exceeded" } };

  test("10,000 files are read", () =>
    expect(parse(withFiles(10_000))).toHaveProperty("manifest.files.9999.name", "&a9999"));
  test("10,001 files are refused", () => expect(parse(withFiles(10_001))).toMatchObject(refused));
  test("over 10 MB is refused", () => expect(parse(manifestOf(" ".repeat(10 * 2 ** 20), 0))).toMatchObject(refused));
  test("large XML of another kind is still foreign", () =>
    expect(parse(`<a>${" ".repeat(11 * 2 ** 20)}</a>`)).toEqual({ kind: "foreign" }));
});
