import { crc32, gunzipSync } from "node:zlib";
import type { CompressionCodec, Compressors, DecodedArray, PageHeader } from "hyparquet";
import { compressors as portable } from "hyparquet-compressors";
import { parquetHeader } from "hyparquet/src/column.js";
import { DEFAULT_PARSERS } from "hyparquet/src/convert.js";
import { decompressPage, readDataPage, readDataPageV2 } from "hyparquet/src/datapage.js";
import { readRleBitPackedHybrid } from "hyparquet/src/encoding.js";
import { readPlain } from "hyparquet/src/plain.js";
import { LadingError } from "../../domain/errors.js";
import { damaged } from "./damage.js";
import { nameOf, type Node } from "./schema.js";

/** A value in its physical type, before any conversion that could lose digits. */
export type Stored = boolean | number | bigint | Uint8Array;

/** The pages of one leaf in one row group, or some of them. */
export interface LeafPages {
  fileName: string;
  leaf: Node;
  codec: CompressionCodec;
  bytes: Uint8Array;
}

export interface Page {
  header: PageHeader;
  /** With the header, and without. */
  bytes: Uint8Array;
  body: Uint8Array;
}

/** An entry is a value, a NULL or an empty list. Levels that could only be 0 are left out. */
export interface Entries {
  count: number;
  definitions: ArrayLike<number>;
  repetitions: ArrayLike<number>;
  /** Only of the entries that have one. */
  values: ArrayLike<Stored | undefined>;
}

const maxPageSize = 256 * 1024 * 1024;
const int96Size = 12;

const compressors: Compressors = {
  ...portable,
  GZIP: (bytes, size) => gunzipSync(bytes, { maxOutputLength: size + 1, chunkSize: Math.max(size, 1024) }),
};

export function* pagesOf({ fileName, leaf, codec, bytes }: LeafPages): Generator<Page, void> {
  if (codec !== "UNCOMPRESSED" && !compressors[codec]) throw unknownCodec(fileName, codec);
  const reader = readerOf(bytes);
  while (reader.offset < bytes.length) {
    const start = reader.offset;
    const header = parquetHeader(reader);
    const end = reader.offset + header.compressed_page_size;
    if (!(end >= reader.offset && end <= bytes.length)) throw damaged(fileName);
    if (Math.max(header.uncompressed_page_size, entriesIn(header)) > maxPageSize) throw pageTooLarge(fileName, leaf);
    yield { header, bytes: bytes.subarray(start, end), body: bytes.subarray(reader.offset, end) };
    reader.offset = end;
  }
}

/** The rows that start in a page. An old page of a list does not say, so its repetition levels are read. */
export function rowsIn({ header, body }: Page, { leaf, codec }: LeafPages): number {
  if (leaf.repetition === 0) return entriesIn(header);
  if (!header.data_page_header) return header.data_page_header_v2?.num_rows ?? 0;
  const levels = new Uint32Array(entriesIn(header));
  const bytes = decompressPage(body, header.uncompressed_page_size, codec, compressors);
  readRleBitPackedHybrid(readerOf(bytes), 32 - Math.clz32(leaf.repetition), levels);
  return levels.reduce((rows, level) => rows + (level === 0 ? 1 : 0), 0);
}

export function* decodePages(pages: LeafPages): Generator<Entries, void> {
  const { fileName, leaf, codec } = pages;
  // hyparquet's own reading of INT96 loses the day of a time before its midnight.
  const element =
    leaf.element.type === "INT96"
      ? { ...leaf.element, type: "FIXED_LEN_BYTE_ARRAY" as const, type_length: int96Size }
      : leaf.element;
  const type = element.type!;
  const decoder = {
    type,
    element,
    codec,
    compressors,
    schemaPath: leaf.path,
    pathInSchema: [],
    parsers: DEFAULT_PARSERS,
  };
  let dictionary: ArrayLike<Stored> = [];

  for (const { header, body } of pagesOf(pages)) {
    if (header.crc !== undefined && crc32(body) !== header.crc >>> 0) {
      throw damaged(fileName, `has a page of ${nameOf(leaf)} that does not match its checksum`);
    }
    const { data_page_header: v1, data_page_header_v2: v2, dictionary_page_header: ofDictionary } = header;
    const decompressed = (): Uint8Array => decompressPage(body, header.uncompressed_page_size, codec, compressors);
    if (ofDictionary) {
      dictionary = readPlain(readerOf(decompressed()), type, ofDictionary.num_values, element.type_length);
    } else if (entriesIn(header) > 0) {
      const page = v1 ? readDataPage(decompressed(), v1, decoder) : readDataPageV2(body, header, decoder);
      const values = (v1 ?? v2)!.encoding.endsWith("_DICTIONARY") ? lookUp(page.dataPage, dictionary) : page.dataPage;
      yield {
        count: entriesIn(header),
        definitions: page.definitionLevels,
        repetitions: page.repetitionLevels,
        values,
      };
    }
  }
}

function lookUp(indexes: DecodedArray, dictionary: ArrayLike<Stored>): (Stored | undefined)[] {
  const values = new Array<Stored | undefined>(indexes.length);
  for (let at = 0; at < values.length; at++) values[at] = dictionary[indexes[at] as number];
  return values;
}

function entriesIn(header: PageHeader): number {
  return (header.data_page_header ?? header.data_page_header_v2)?.num_values ?? 0;
}

function readerOf(bytes: Uint8Array): { view: DataView; offset: number } {
  return { view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length), offset: 0 };
}

function unknownCodec(name: string, codec: CompressionCodec): LadingError {
  const finding = `${name} is compressed with ${codec}, which Lading does not read.`;
  return new LadingError("file-unreadable", finding, "Ask the sender for Snappy, gzip or zstd.");
}

function pageTooLarge(name: string, leaf: Node): LadingError {
  const finding = `${name} has a page of ${nameOf(leaf)} that expands to over 256 MB.`;
  return new LadingError("limit-exceeded", finding, "Ask the sender for smaller pages or row groups.");
}
