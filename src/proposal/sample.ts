import type { Column } from "../domain/column.js";
import { LadingError } from "../domain/errors.js";
import type { Feed } from "../domain/feed.js";
import type { Job } from "../records/conversion.js";
import type { CsvBlock } from "../records/csv/cutter.js";
import { asBuffer } from "../records/format.js";
import { loadFormat } from "../records/formats.js";
import { cutChunk, planFile, readingWithoutTable } from "../records/index.js";
import type { ParquetBlock } from "../records/parquet/cut.js";
import { fieldsOf, isRepeated } from "../records/parquet/schema.js";
import { logicalTypeOf } from "../records/parquet/types.js";
import type { DataFile } from "../records/reader.js";

/** The records of one block, as the reader would hand them to the widest columns. */
export interface Sample {
  /** Each named field, with its value in each record, escaped as for COPY. */
  values: Map<string, (string | null)[]>;
  /** The fields that are no text: those with an object or an array in some record, and Parquet's bytes. */
  evident: Map<string, "jsonb" | "bytea">;
  hasUnnamedField: boolean;
  /** In the first block of a CSV file, the line on which its header ends. */
  headerLine: number | undefined;
  records: number;
  /** Records that no table would take, such as those with too few fields. */
  unreadable: number;
}

const maxColumns = 1_600;
/** A COPY line has these before its values. See `Block`. */
const leadingFields = 4;

export function requireFewEnough(fields: number, name: string): void {
  if (fields <= maxColumns) return;
  const nextStep = "Keep the rare ones in a jsonb column, with `otherFields: {into: ...}`.";
  throw new LadingError("limit-exceeded", `${name} has more fields than a table can have columns.`, nextStep);
}

/** Converts a block as if its table had these columns. Gives each column's values, and the number of rejects. */
async function convertFor(
  { format, raw, reading }: Job,
  columns: Column[],
  otherFields: Feed["otherFields"],
): Promise<{ values: (string | null)[][]; rejects: number }> {
  const feed = { ...reading.feed, otherFields };
  const block = await (await loadFormat(format)).convert(raw, { ...reading, feed, columns });
  const values = columns.map((): (string | null)[] => []);
  for (const line of asBuffer(block.copy).toString().split("\n").slice(0, -1)) {
    const fields = line.split("\t").slice(leadingFields);
    block.columns.forEach((column, at) => values[column]!.push(fields[at] === "\\N" ? null : fields[at]!));
  }
  return { values, rejects: block.rejects.length };
}

type Fields = Pick<Sample, "evident"> & { names: string[] };

/** A table with nothing but a column for other fields learns every name. */
async function jsonFields(job: Job): Promise<Fields> {
  const whole: Column = { name: "whole", type: { kind: "json", binary: false }, generated: false };
  const { values } = await convertFor(job, [whole], { into: whole.name });
  const names = new Set<string>();
  const evident: Fields["evident"] = new Map();
  for (const escaped of values[0]!) {
    // In JSON, the line ends and tabs that COPY escapes can only be white space.
    const json = escaped?.replace(/\\(.)/g, (_, letter) => (letter === "\\" ? "\\" : " ")) ?? "{}";
    for (const [name, value] of Object.entries(JSON.parse(json) as object)) {
      names.add(name.trim());
      if (typeof value === "object" && value !== null) evident.set(name.trim(), "jsonb");
    }
  }
  return { names: [...names], evident };
}

function parquetFields({ schema }: ParquetBlock): Fields {
  const fields = fieldsOf(schema);
  const evident: Fields["evident"] = new Map();
  for (const field of fields) {
    const { element, children } = field;
    const marked = logicalTypeOf(element)?.type;
    if (children.length > 0 || isRepeated(field) || marked === "JSON") evident.set(element.name.trim(), "jsonb");
    else if (!marked && element.type?.endsWith("BYTE_ARRAY")) evident.set(element.name.trim(), "bytea");
  }
  return { names: fields.map(({ element }) => element.name.trim()), evident };
}

function fieldsIn(job: Job): Promise<Fields> | Fields {
  if (job.format === "json") return jsonFields(job);
  if (job.format === "parquet") return parquetFields(job.raw as ParquetBlock);
  return { names: (job.raw as CsvBlock).fields.map((name) => name.trim()), evident: new Map() };
}

const readAs = { jsonb: { kind: "json", binary: true }, bytea: { kind: "bytea" }, text: { kind: "text" } } as const;

async function sampleOf(job: Job): Promise<Sample> {
  const { names, evident } = await fieldsIn(job);
  const named = names.filter(Boolean);
  requireFewEnough(named.length, job.raw.name);
  const columns = named.map((name): Column => ({ name, type: readAs[evident.get(name) ?? "text"], generated: false }));
  const { values, rejects } = await convertFor(job, columns, "ignore");
  // In CSV, and only there, "" is NULL to every column but a text one.
  const held = job.format === "csv" ? values.map((column) => column.map((value) => value || null)) : values;
  return {
    values: new Map(named.map((name, at) => [name, held[at]!])),
    evident,
    hasUnnamedField: named.length < names.length,
    headerLine: job.format === "csv" && job.raw.firstRecord === 1 ? (job.raw as CsvBlock).line - 1 : undefined,
    records: job.raw.records - rejects,
    unreadable: rejects,
  };
}

/** Reads a whole file, in any format and wrapping that a delivery could have. */
export async function* samplesOf(file: DataFile, feed: Feed): AsyncIterable<Sample> {
  const reading = readingWithoutTable(feed);
  for (const chunk of (await planFile(file, reading)).chunks) {
    for await (const job of cutChunk(file, reading, chunk)) yield await sampleOf(job);
  }
}
