import { ByteWriter, ParquetWriter } from "hyparquet-writer";
import type { CopyField } from "../../domain/copy.js";
import { onThread, tasksAtOnce, threadFromBytes } from "../../records/threads.js";
import { pipelined } from "../../storage/pipelined.js";
import encode, { type RowGroup } from "./row-group.js";
import { schemaOf } from "./types.js";

const encoder = new URL("row-group.js", import.meta.url);

/** Hands over what has been written so far. The writer goes on counting its offset in the file. */
function drain(writer: ByteWriter): Uint8Array {
  const bytes = new Uint8Array(writer.getBuffer());
  writer.index = 0;
  return bytes;
}

/** Notes for the footer that this row group comes next in the file. */
function append(parquet: ParquetWriter, { bytes, footerEntry }: RowGroup): void {
  const start = BigInt(parquet.writer.offset);
  for (const column of footerEntry.columns) {
    const places = column.meta_data!;
    column.file_offset += start;
    places.data_page_offset += start;
    if (places.dictionary_page_offset !== undefined) places.dictionary_page_offset += start;
  }
  parquet.row_groups.push(footerEntry);
  parquet.num_rows += footerEntry.num_rows;
  parquet.writer.offset += bytes.length;
}

/** @param pages The output of binary COPYs, each of which becomes a row group. */
export async function* snappyParquet(fields: CopyField[], pages: AsyncIterable<Buffer>): AsyncGenerator<Uint8Array> {
  const writer = new ByteWriter();
  const parquet = new ParquetWriter({ writer, schema: schemaOf(fields) });
  yield drain(writer);
  const rowGroupOf = (page: Buffer): Promise<RowGroup> =>
    page.length < threadFromBytes ? encode({ fields, page }) : onThread(encoder, { fields, page });
  for await (const rowGroup of pipelined(pages, tasksAtOnce, rowGroupOf)) {
    append(parquet, rowGroup);
    yield rowGroup.bytes;
  }
  await parquet.finish();
  yield drain(writer);
}
