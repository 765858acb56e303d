import { buffer } from "node:stream/consumers";
import { crc32 } from "node:zlib";
import { type CompressionCodec, type FileMetaData, parquetMetadata, type SchemaElement } from "hyparquet";
import { LadingError } from "../../domain/errors.js";
import type { ByteRange } from "../../domain/stored-file.js";
import type { Span } from "../format.js";
import type { DataFile } from "../reader.js";
import { damaged, decoding } from "./damage.js";

export interface RowGroup extends ByteRange {
  rows: number;
  /** One for each leaf of the schema, in its order. */
  leaves: (ByteRange & { codec: CompressionCodec })[];
}

export interface Footer {
  schema: SchemaElement[];
  /** Those that have rows, in the order in which they lie in the file. */
  rowGroups: RowGroup[];
}

/** The footer's length and then `PAR1`, or `PARE` if it is encrypted. */
const tailSize = 8;
const maxFooterSize = 256 * 1024 * 1024;

export async function readFooter(file: DataFile): Promise<Footer & { span: Span }> {
  if (file.size < tailSize) throw damaged(file.name);
  const tail = await buffer(file.read({ start: file.size - tailSize, end: file.size }));
  const magic = tail.toString("latin1", 4);
  if (magic === "PARE") throw encrypted(file.name);
  const size = tail.readUInt32LE() + tailSize;
  if (magic !== "PAR1" || size > Math.min(file.size, maxFooterSize)) throw damaged(file.name);

  const range = { start: file.size - size, end: file.size };
  const bytes = await buffer(file.read(range));
  return { ...parseFooter(file, bytes), span: { ...range, crc: crc32(bytes) } };
}

export function parseFooter({ name, size }: DataFile, bytes: Buffer): Footer {
  return decoding(name, () => {
    const metadata = parquetMetadata(bytes, { geoparquet: false });
    const rowGroups = metadata.row_groups.filter((group) => group.num_rows > 0).map((group) => rowGroupOf(name, group));
    const rows = rowGroups.reduce((sum, group) => sum + group.rows, 0);
    const areInOrder = rowGroups.every(({ end }, index) => end <= (rowGroups[index + 1]?.start ?? size));
    if (rows !== Number(metadata.num_rows) || !areInOrder) throw damaged(name);
    return { schema: metadata.schema, rowGroups };
  });
}

function rowGroupOf(name: string, { columns, num_rows }: FileMetaData["row_groups"][number]): RowGroup {
  const leaves = columns.map(({ meta_data: column, crypto_metadata }) => {
    if (crypto_metadata) throw encrypted(name);
    if (!column) throw damaged(name);
    // Some writers put 0 for a page that is not there.
    const start = Math.min(...[column.dictionary_page_offset, column.data_page_offset].filter(Boolean).map(Number));
    return { start, end: start + Number(column.total_compressed_size), codec: column.codec };
  });
  const start = Math.min(...leaves.map((leaf) => leaf.start));
  const end = Math.max(...leaves.map((leaf) => leaf.end));
  if (!(start > 0 && start < end)) throw damaged(name);
  return { start, end, rows: Number(num_rows), leaves };
}

function encrypted(name: string): LadingError {
  return new LadingError(
    "file-unreadable",
    `${name} uses Parquet's own encryption, which Lading does not read.`,
    "Ask the sender to encrypt the whole file with OpenPGP instead.",
  );
}
