import { basename } from "node:path";
import { LadingError } from "../domain/errors.js";
import type { Feed } from "../domain/feed.js";
import type { DataFile } from "../records/reader.js";
import { requireLocalFile } from "../storage/index.js";
import { Field } from "./field.js";
import { nameColumns, snakeCase } from "./names.js";
import { requireFewEnough, samplesOf } from "./sample.js";

/** A table that takes every readable record of a file, and loses nothing of any value. */
export interface Proposal {
  columns: { name: string; type: string }[];
  key: string[];
  /** Table column to field, where the two would not match by themselves. */
  renamed: Record<string, string>;
  hasUnnamedField: boolean;
  unreadable: number;
  headerLine: number | undefined;
}

/** Names and amounts may happen to be unique in one file, and would then merge the records of the next. */
function soundsLikeKey(field: string, position: number): boolean {
  const name = snakeCase(field);
  return name === "id" || (position === 0 && /(^|_)(id|uuid|key|code|no|number|sku)$/.test(name));
}

async function openFile(path: string): Promise<DataFile> {
  const { folder, file } = await requireLocalFile(path);
  return { name: basename(path), size: file.size, read: (range) => folder.read(file, range) };
}

export async function proposeTable(path: string, feed: Feed): Promise<Proposal> {
  const fields = new Map<string, Field>();
  let [records, unreadable, hasUnnamedField] = [0, 0, false];
  let headerLine: number | undefined;
  for await (const sample of samplesOf(await openFile(path), feed)) {
    for (const [name, values] of sample.values) {
      const field = fields.get(name) ?? new Field(soundsLikeKey(name, fields.size));
      fields.set(name, field);
      field.evidentType ??= sample.evident.get(name);
      for (const value of values) field.add(value);
    }
    requireFewEnough(fields.size, path);
    records += sample.records;
    unreadable += sample.unreadable;
    hasUnnamedField ||= sample.hasUnnamedField;
    headerLine ??= sample.headerLine;
  }
  if (records === 0 && unreadable > 0) {
    throw new LadingError(
      "file-unreadable",
      `No record of ${path} is well formed.`,
      "Look for a stray quote, or NaN in JSON.",
    );
  }
  if (records === 0 || fields.size === 0) {
    throw new LadingError("usage", `${path} has no record to go by.`, "Name a file that holds real data.");
  }

  const { names, renamed } = nameColumns([...fields.keys()]);
  const columns = [...fields.values()].map((field, at) => ({ name: names[at]!, field }));
  const key = columns.findLast(({ field }) => field.identifies(records));
  return {
    columns: columns.map(({ name, field }) => ({ name, type: field.type })),
    key: key ? [key.name] : [],
    renamed,
    hasUnnamedField,
    unreadable,
    headerLine,
  };
}
