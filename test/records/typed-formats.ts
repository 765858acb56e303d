import type { ValueType } from "../../src/domain/column.js";
import type { Feed } from "../../src/domain/feed.js";
import type { Reject } from "../../src/domain/position.js";
import type { Format, PlannedChunk, RawBlock } from "../../src/records/format.js";
import type { Block, DataFile, Reading } from "../../src/records/reader.js";

export const text: ValueType = { kind: "text" };
export const bigint: ValueType = { kind: "integer", bytes: 8 };
export const numeric: ValueType = { kind: "numeric" };
export const jsonb: ValueType = { kind: "json", binary: true };

export function fileOf(name: string, bytes: Buffer, partSize = 65_536): DataFile {
  return {
    name,
    size: bytes.length,
    async *read({ start, end } = { start: 0, end: bytes.length }) {
      for (let at = start; at < end; at += partSize) yield bytes.subarray(at, Math.min(at + partSize, end));
    },
  };
}

/** A column named `id` is the key. */
export function readingOf(types: Record<string, ValueType>, feed: Partial<Feed> = {}): Reading {
  return {
    columns: Object.entries(types).map(([name, type]) => ({ name, type, generated: false })),
    key: "id" in types ? ["id"] : [],
    fileIndex: 0,
    declared: null,
    feed: {
      name: "Test",
      table: "test",
      action: "id" in types ? "upsert" : "append",
      ready: "token",
      stableFor: 0,
      tokenTimeout: 0,
      retryFor: 0,
      maxRejects: { count: 0 },
      holdIfRemoves: 1,
      blockSize: 1024 * 1024,
      encoding: "UTF-8",
      csv: {},
      timeZone: "UTC",
      columns: {},
      otherFields: "refuse",
      ...feed,
    },
  };
}

export interface Staged {
  /** Without the columns that the record lacks. */
  rows: Record<string, string | null>[];
  places: { record: number; line: number | null; purges: boolean }[];
  rejects: Reject[];
}

/** Plans a file and reads its chunks, which pass through JSON as they do on their way to another worker. */
export async function stage<Raw extends RawBlock, Planned extends PlannedChunk>(
  format: Format<Raw, Planned>,
  file: DataFile,
  reading: Reading,
): Promise<Staged> {
  const blocks: Block[] = [];
  for (const chunk of await format.plan(file, reading, file.read())) {
    for await (const raw of format.cutChunk(file, reading, JSON.parse(JSON.stringify(chunk)))) {
      blocks.push(await format.convert(structuredClone(raw), reading));
    }
  }
  return stagedOf(blocks, reading);
}

export function stagedOf(blocks: Block[], { columns }: Reading): Staged {
  const staged: Staged = { rows: [], places: [], rejects: blocks.flatMap(({ rejects }) => rejects) };
  for (const block of blocks) {
    for (const copyLine of Buffer.from(block.copy).toString().split("\n").slice(0, -1)) {
      const [record, line, purges, lacks, ...values] = copyLine.split("\t").map(unescaped);
      const cells = block.columns.flatMap((column, at) =>
        lacks?.[column] === "1" ? [] : [[columns[column]!.name, values[at]]],
      );
      staged.rows.push(Object.fromEntries(cells));
      staged.places.push({ record: Number(record), line: line ? Number(line) : null, purges: purges === "t" });
    }
  }
  return staged;
}

function unescaped(field: string): string | null {
  return field === "\\N" ? null : field.replace(/\\./g, (escape) => JSON.parse(`"${escape}"`));
}
