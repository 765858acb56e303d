import type { CompressionCodec, SchemaElement } from "hyparquet";
import type { ByteRange } from "../../domain/stored-file.js";
import { joinBytes, type RawBlock } from "../format.js";
import { damaged, decoding } from "./damage.js";
import type { Footer, RowGroup } from "./footer.js";
import { type LeafPages, pagesOf, rowsIn } from "./pages.js";
import { fieldsOf, leavesOf } from "./schema.js";

/** A run of rows, as the pages that hold them, still compressed. Neighbours share the pages between them. */
export interface ParquetBlock extends RawBlock {
  schema: SchemaElement[];
  /** About how many bytes its rows take as text. */
  size: number;
  /** Where the pages of each leaf lie in `bytes`, and how many rows start in them before the block's first. */
  leaves: (ByteRange & { codec: CompressionCodec; rowsBefore: number })[];
}

interface PageRows {
  bytes: Uint8Array;
  isDictionary: boolean;
  firstRow: number;
  rows: number;
}

type IndexedLeaf = LeafPages & { pages: PageRows[]; size: number };

/** A run of NULLs takes next to no room in the file, and still fills a line. */
const minBytesPerValue = 8;

/** @param bytes The file from the start of the first of `rowGroups`. They are read to their end. */
export async function* cutRowGroups(
  { name, firstRecord }: Pick<RawBlock, "name" | "firstRecord">,
  { schema, rowGroups }: Footer,
  bytes: AsyncIterable<Buffer>,
  blockSize: number,
): AsyncIterable<ParquetBlock> {
  for await (const [group, groupBytes] of gather(rowGroups, bytes)) {
    const leaves = decoding(name, () => indexLeaves(name, schema, group, groupBytes));
    const size = leaves.reduce((sum, leaf) => sum + leaf.size, 0);
    // Rounded down, since a page that two blocks share is decoded twice.
    const rowsPerBlock = Math.ceil(group.rows / Math.max(1, Math.floor(size / blockSize)));
    for (let row = 0; row < group.rows; row += rowsPerBlock) {
      const records = Math.min(rowsPerBlock, group.rows - row);
      const pages = selectPages(leaves, row, row + records);
      yield {
        name,
        schema,
        firstRecord: firstRecord + row,
        records,
        size: Math.ceil((size / group.rows) * records),
        ...pages,
      };
    }
    firstRecord += group.rows;
  }
}

async function* gather(groups: RowGroup[], bytes: AsyncIterable<Buffer>): AsyncIterable<[RowGroup, Buffer]> {
  let offset = groups[0]?.start ?? 0;
  let index = 0;
  let gathered: Buffer | undefined;
  for await (const part of bytes) {
    for (let group = groups[index]; group && group.start < offset + part.length; group = groups[++index]) {
      gathered ??= Buffer.allocUnsafeSlow(group.end - group.start);
      part.copy(gathered, Math.max(offset - group.start, 0), Math.max(group.start - offset, 0));
      if (group.end > offset + part.length) break;
      yield [group, gathered];
      gathered = undefined;
    }
    offset += part.length;
  }
}

function indexLeaves(fileName: string, schema: SchemaElement[], group: RowGroup, bytes: Buffer): IndexedLeaf[] {
  const leaves = fieldsOf(schema).flatMap(leavesOf);
  if (leaves.length !== group.leaves.length) throw damaged(fileName);
  return group.leaves.map(({ start, end, codec }, index) => {
    const all = {
      fileName,
      leaf: leaves[index]!,
      codec,
      bytes: bytes.subarray(start - group.start, end - group.start),
    };
    const pages: PageRows[] = [];
    let firstRow = 0;
    let uncompressed = 0;
    let bytesPerValue = minBytesPerValue;
    for (const page of pagesOf(all)) {
      const rows = rowsIn(page, all);
      const { uncompressed_page_size: size, dictionary_page_header: dictionary } = page.header;
      pages.push({ bytes: page.bytes, isDictionary: dictionary !== undefined, firstRow, rows });
      if (dictionary?.num_values) bytesPerValue = Math.max(bytesPerValue, size / dictionary.num_values);
      uncompressed += size;
      firstRow += rows;
    }
    if (firstRow !== group.rows) throw damaged(fileName);
    return { ...all, pages, size: Math.max(uncompressed, group.rows * bytesPerValue) };
  });
}

function selectPages(indexed: IndexedLeaf[], firstRow: number, endRow: number): Pick<ParquetBlock, "bytes" | "leaves"> {
  const parts: Uint8Array[] = [];
  let end = 0;
  const leaves = indexed.map(({ leaf, codec, pages }) => {
    // A list can run on into the page in which the next row starts.
    const lastRow = leaf.repetition > 0 ? endRow : endRow - 1;
    const data = pages.filter((page) => page.firstRow + page.rows > firstRow && page.firstRow <= lastRow);
    const start = end;
    for (const { bytes } of [...pages.filter((page) => page.isDictionary), ...data]) {
      parts.push(bytes);
      end += bytes.length;
    }
    return { start, end, codec, rowsBefore: firstRow - data[0]!.firstRow };
  });
  return { bytes: joinBytes(parts), leaves };
}
