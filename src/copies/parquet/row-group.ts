import { ByteWriter, ParquetWriter, type SchemaElement } from "hyparquet-writer";
import type { CopyField } from "../../domain/copy.js";
import { asBuffer } from "../../records/format.js";
import { columnsIn } from "./binary-rows.js";
import { schemaOf } from "./types.js";

/** Encoded as if it began the file, since its real place is known only once those before it are done. */
export interface RowGroup {
  bytes: Uint8Array;
  footerEntry: ParquetWriter["row_groups"][number];
}

/** The writer would take JSON text for a value and encode it again, so only the footer may call it JSON. */
function withJsonAsBytes(element: SchemaElement): SchemaElement {
  return element.converted_type === "JSON" ? { ...element, converted_type: undefined } : element;
}

/** A row group's least and greatest values are views of its page, and would keep every page in memory to the end. */
function letGoOfPage({ columns }: RowGroup["footerEntry"]): void {
  for (const { meta_data } of columns) {
    const statistics = meta_data!.statistics!;
    for (const bound of ["min_value", "max_value"] as const) {
      if (statistics[bound] instanceof Uint8Array) statistics[bound] = statistics[bound].slice();
    }
  }
}

/** Pure, so that any thread can run it. The page is the output of a binary COPY. */
export default async function encode({ fields, page }: { fields: CopyField[]; page: Uint8Array }): Promise<RowGroup> {
  const writer = new ByteWriter();
  const parquet = new ParquetWriter({ writer, schema: schemaOf(fields).map(withJsonAsBytes), codec: "SNAPPY" });
  // Takes back the signature that starts a file.
  writer.index = writer.offset = 0;
  const columnData = columnsIn(asBuffer(page), fields).map((data, index) => ({ name: fields[index]!.name, data }));
  await parquet.write({ columnData, rowGroupSize: Infinity });
  const footerEntry = parquet.row_groups[0]!;
  letGoOfPage(footerEntry);
  return { bytes: new Uint8Array(writer.getBuffer()), footerEntry };
}
