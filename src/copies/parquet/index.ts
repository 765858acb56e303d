import { ByteWriter, ParquetWriter } from "hyparquet-writer";
import type { CopyField } from "../../domain/copy.js";
import { columnsIn } from "./binary-rows.js";
import { schemaOf } from "./types.js";

/** Hands over what has been written so far. The writer goes on counting its offset in the file. */
function drain(writer: ByteWriter): Uint8Array {
  const bytes = new Uint8Array(writer.getBuffer());
  writer.index = 0;
  return bytes;
}

/** @param pages The output of binary COPYs, each of which becomes a row group. */
export async function* snappyParquet(fields: CopyField[], pages: AsyncIterable<Buffer>): AsyncGenerator<Uint8Array> {
  const writer = new ByteWriter();
  const root = { name: "root", num_children: fields.length };
  const schema = [root, ...fields.flatMap(({ name, type }) => schemaOf(name, type))];
  const parquet = new ParquetWriter({ writer, schema, codec: "SNAPPY" });
  const types = fields.map((field) => field.type);
  for await (const page of pages) {
    const columnData = columnsIn(page, types).map((data, index) => ({ name: fields[index]!.name, data }));
    await parquet.write({ columnData, rowGroupSize: Infinity });
    yield drain(writer);
  }
  await parquet.finish();
  yield drain(writer);
}
