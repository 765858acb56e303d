import { execFileSync } from "node:child_process";
import { appendFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { parquetWriteFile } from "hyparquet-writer";
import iconv from "iconv-lite";
import type { Shape, Value } from "./shapes.js";

export interface DataFile {
  path: string;
  records: number;
}

export interface Batch {
  shape: Shape;
  count: number;
  record(index: number): Value[];
}

export function batchOf(shape: Shape, count: number, revision = 0): Batch {
  return { shape, count, record: (index) => shape.record(index, revision) };
}

/** Writes the records from `first` up to `end` near `stem`, and gives the file's path. */
type Writer = (stem: string, batch: Batch, first: number, end: number) => string;

function writeText(
  path: string,
  head: string,
  first: number,
  end: number,
  line: (index: number) => string,
  tail = "",
): string {
  writeFileSync(path, head);
  for (let from = first; from < end; from += 20_000) {
    appendFileSync(path, Array.from({ length: Math.min(20_000, end - from) }, (_, at) => line(from + at)).join(""));
  }
  appendFileSync(path, tail);
  return path;
}

function delimited(delimiter: string, spell = (text: string): string => text, lineEnd = "\n"): Writer {
  const field = (value: Value): string => (/[,;\n]/.test(`${value}`) ? `"${value}"` : spell(`${value ?? ""}`));
  const line = (values: Value[]): string => values.map(field).join(delimiter) + lineEnd;
  return (stem, { shape, record }, first, end) => {
    const header = line(shape.columns.map(([name]) => name));
    return writeText(`${stem}.csv`, header, first, end, (index) => line(record(index)));
  };
}

const csv = delimited(",");

function fromCsv(convert: (path: string) => string): Writer {
  return (...what) => {
    const plain = csv(...what);
    const converted = convert(plain);
    if (converted !== plain) rmSync(plain);
    return converted;
  };
}

function jsonOf({ shape, record }: Batch, index: number): string {
  const properties = record(index).map((value, at) => {
    const [name, type] = shape.columns[at]!;
    return `"${name}":${type.startsWith("numeric") ? value : JSON.stringify(value)}`;
  });
  return `{${properties.join(",")}}`;
}

const parquet: Writer = (stem, { shape, record }, first, end) => {
  const rows = Array.from({ length: end - first }, (_, at) => record(first + at));
  const kinds: Record<string, [element: object, convert: (value: Value) => unknown]> = {
    bigint: [{ type: "INT64" }, (value) => BigInt(value!)],
    integer: [{ type: "INT32" }, Number],
    boolean: [{ type: "BOOLEAN" }, Boolean],
    numeric: [
      { type: "INT64", converted_type: "DECIMAL", precision: 12, scale: 2 },
      (value) => BigInt(`${value}`.replace(".", "")),
    ],
    date: [{ type: "INT32", converted_type: "DATE" }, (value) => new Date(`${value}`)],
    timestamptz: [{ type: "INT64", converted_type: "TIMESTAMP_MILLIS" }, (value) => new Date(`${value}`)],
  };
  const columns = shape.columns.map(([name, type], at) => {
    const [element, convert] = kinds[type.split("(")[0]!] ?? [
      { type: "BYTE_ARRAY", converted_type: "UTF8" },
      (value) => value,
    ];
    return { name, element, data: rows.map((row) => convert(row[at]!)) };
  });
  parquetWriteFile({
    filename: `${stem}.parquet`,
    schema: [
      { name: "root", num_children: columns.length },
      ...columns.map(({ name, element }) => ({ name, repetition_type: "OPTIONAL" as const, ...element })),
    ],
    columnData: columns.map(({ name, data }) => ({ name, data })),
  });
  return `${stem}.parquet`;
};

export const writers = {
  csv,
  gzip: fromCsv((path) => (writeFileSync(`${path}.gz`, gzipSync(readFileSync(path))), `${path}.gz`)),
  zip: fromCsv((path) => (execFileSync("zip", ["-jq", `${path}.zip`, path]), `${path}.zip`)),
  Cp1252: fromCsv((path) => (writeFileSync(path, iconv.encode(readFileSync(path, "utf8"), "cp1252")), path)),
  semicolons: delimited(";", (text) => text.replace(/^(\d{4})-(\d\d)-(\d\d)$/, "$3/$2/$1")),
  "Every value quoted": delimited(",", (text) => text && `"${text}"`, "\r\n"),
  "JSON Lines": (stem, batch, first, end) =>
    writeText(`${stem}.jsonl`, "", first, end, (index) => `${jsonOf(batch, index)}\n`),
  "JSON array": (stem, batch, first, end) =>
    writeText(`${stem}.json`, "[", first, end, (index) => (index > first ? "," : "") + jsonOf(batch, index), "]"),
  Parquet: parquet,
} satisfies Record<string, Writer>;

let batches = 0;

export function writeBatch(folder: string, batch: Batch, { parts = 4, writer = csv } = {}): DataFile[] {
  const name = `batch${++batches}`;
  return Array.from({ length: parts }, (_, part) => {
    const [first, end] = [part, part + 1].map((at) => Math.round((batch.count * at) / parts)) as [number, number];
    return { path: writer(join(folder, `${name}_${part}`), batch, first, end), records: end - first };
  });
}
