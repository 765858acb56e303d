import { ByteWriter, ParquetWriter, type SchemaElement } from "hyparquet-writer";
import type { CopyField } from "../../domain/copy.js";
import { columnsIn } from "./binary-rows.js";
import { schemaOf } from "./types.js";

/** Hands over what has been written so far. The writer goes on counting its offset in the file. */
function drain(writer: ByteWriter): Uint8Array {
  const bytes = new Uint8Array(writer.getBuffer());
  writer.index = 0;
  return bytes;
}

/** The writer would take JSON text for a value and encode it again, so only the footer may call it JSON. */
function withJsonAsBytes(element: SchemaElement): SchemaElement {
  return element.converted_type === "JSON" ? { ...element, converted_type: undefined } : element;
}

/** A row group's least and greatest values are views of its page, and would keep every page in memory to the end. */
function letGoOfPage(parquet: ParquetWriter): void {
  for (const { meta_data } of parquet.row_groups.at(-1)!.columns) {
    const statistics = meta_data!.statistics!;
    for (const bound of ["min_value", "max_value"] as const) {
      if (statistics[bound] instanceof Uint8Array) statistics[bound] = statistics[bound].slice();
    }
  }
}

/** @param pages The output of binary COPYs, each of which becomes a row group. */
export async function* snappyParquet(fields: CopyField[], pages: AsyncIterable<Buffer>): AsyncGenerator<Uint8Array> {
  const writer = new ByteWriter();
  const root = { name: "root", num_children: fields.length };
  const schema = [root, ...fields.flatMap(({ name, type }) => schemaOf(name, type))];
  const parquet = new ParquetWriter({ writer, schema: schema.map(withJsonAsBytes), codec: "SNAPPY" });
  const types = fields.map((field) => field.type);
  for await (const page of pages) {
    const columnData = columnsIn(page, types).map((data, index) => ({ name: fields[index]!.name, data }));
    await parquet.write({ columnData, rowGroupSize: Infinity });
    letGoOfPage(parquet);
    yield drain(writer);
  }
  parquet.schema = schema;
  await parquet.finish();
  yield drain(writer);
}
