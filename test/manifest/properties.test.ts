import fc from "fast-check";
import iconv from "iconv-lite";
import { expect, test } from "vitest";
import type { Manifest } from "../../src/domain/manifest.js";
import { parseManifest, writeManifest } from "../../src/manifest/index.js";

const fragment = fc.constantFrom(..."aZ0 .&<>'\"é顧😀", "]]>", "&amp;", "<!--", "</manifest>");
const name = fc.string({ unit: fragment, minLength: 1, maxLength: 6 }).map((text) => text.trim() || "0042");
const file = fc.record(
  { name, recordCount: fc.nat(), size: fc.nat(), sha256: fc.stringMatching(/^[0-9a-f]{64}$/), processType: name },
  { requiredKeys: ["name", "recordCount"] },
);
const manifest: fc.Arbitrary<Manifest> = fc
  .record({ processType: name, files: fc.uniqueArray(file, { selector: ({ name }) => name, maxLength: 3 }) })
  .map((parts) => ({ ...parts, totalRecordCount: parts.files.reduce((sum, file) => sum + file.recordCount, 0) }));

test("what is written reads back the same", () => {
  const readsBack = (manifest: Manifest): void => {
    expect(parseManifest(Buffer.from(writeManifest(manifest)), "m.xml")).toEqual({ kind: "manifest", manifest });
  };
  fc.assert(fc.property(manifest, readsBack), { seed: 1, numRuns: 200 });
});

test("a name that would not read back is not written", () => {
  const files = [{ name: "a.csv ", recordCount: 0 }];
  expect(() => writeManifest({ processType: "Orders", totalRecordCount: 0, files })).toThrow('the name "a.csv "');
});

const restyle = fc.constantFrom<(xml: string) => string>(
  (xml) => xml,
  (xml) => xml.replace(/<\?.*\?>\n/, (declaration) => `${declaration}<!-- <a> </manifest> --><?pi <b> ?>`),
  (xml) => xml.replace(/<(\/?)(?=\w)/g, "<$1m:").replace("<m:manifest>", `<m:manifest xmlns:m="urn:x" a='/>'>`),
  (xml) => xml.replace("<files>", "<manifest><![CDATA[</manifest></manifest>]]></manifest><files>"),
);

test.each([
  ["UTF-8", false],
  ["UTF-8", true],
  ["UTF-16LE", true],
  ["UTF-16BE", true],
  ["UTF-16LE", false],
  ["UTF-16BE", false],
  ["Shift_JIS", false],
  ["EUC-JP", false],
  ["ISO-8859-1", false],
])("every prefix is incomplete in %s (byte-order mark: %s)", (encoding, addBOM) => {
  const onlyTheWholeIsRead = (manifest: Manifest, restyle: (xml: string) => string): void => {
    // Numbering the names keeps them distinct in encodings that lack some of their characters.
    const files = manifest.files.map((file, index) => ({ ...file, name: `${index}${file.name}` }));
    const xml = restyle(writeManifest({ ...manifest, files }))
      .replace("UTF-8", encoding)
      .trimEnd();
    const bytes = iconv.encode(xml, encoding, { addBOM });
    const kinds = Array.from(bytes, (_, length) => parseManifest(bytes.subarray(0, length), "m.xml").kind);
    expect(new Set(kinds)).toEqual(new Set(["incomplete"]));
    expect(parseManifest(bytes, "m.xml").kind).toBe("manifest");
  };
  fc.assert(fc.property(manifest, restyle, onlyTheWholeIsRead), { seed: 1, numRuns: 6 });
});
