import { createHash } from "node:crypto";
import { LadingError } from "../domain/errors.js";
import type { ByteRange } from "../domain/stored-file.js";
import { formatCount } from "../domain/units.js";
import { rangesOf } from "../storage/ranges.js";
import { open, type Input, type Opened } from "./header.js";
import { RecordEnds, type RecordRules } from "./record-ends.js";

export interface SplitRules extends RecordRules {
  by: "bytes" | "records" | "parts";
  /** The most bytes or records in a piece, or the number of parts. A header counts as bytes, but as no record. */
  size: number;
  /** Repeats the first record at the start of every piece. */
  header: boolean;
}

/** Each piece is the header, followed by one of the ranges. */
export interface Cuts {
  header: Buffer;
  ranges: ByteRange[];
}

export function transferIdOf(sourceName: string, targetHost: string, targetName: string, startTime: number): string {
  const identity = JSON.stringify([sourceName, targetHost, targetName, startTime]);
  return createHash("sha256").update(identity).digest("hex").slice(0, 32);
}

/** Even an empty file gives one piece. */
export async function split(file: Input, rules: SplitRules): Promise<Cuts> {
  const opened = await open(file, rules, rules.header);
  const header = rules.header ? opened.header : Buffer.alloc(0);
  const all = { start: header.length, end: file.size };
  try {
    if (rules.by === "parts") return { header, ranges: equalParts(all, rules.size) };
    const ranges =
      rules.by === "bytes"
        ? [...rangesOf(all, roomBeside(header, rules.size))]
        : await runsOfRecords(all, opened, rules);
    return { header, ranges: ranges.length > 0 ? ranges : [all] };
  } finally {
    await opened.rest.return?.();
  }
}

function equalParts({ start, end }: ByteRange, parts: number): ByteRange[] {
  const cut = (part: number): number => (part === parts ? end : start + Math.ceil(((end - start) / parts) * part));
  return Array.from({ length: parts }, (_, part) => ({ start: cut(part), end: cut(part + 1) }));
}

function roomBeside(header: Buffer, size: number): number {
  if (size > header.length) return size - header.length;
  const finding = `A piece of ${formatCount(size)} bytes has no room beside a header of ${formatCount(header.length)}.`;
  throw new LadingError("usage", finding, "Give a larger --size.");
}

async function runsOfRecords(
  all: ByteRange,
  { encoding, header, rest }: Opened,
  rules: SplitRules,
): Promise<ByteRange[]> {
  const ends = new RecordEnds({ ...rules, encoding }, header.length);
  const ranges: ByteRange[] = [];
  let start = all.start;
  let records = 0;
  for await (const part of rest) {
    for (const end of ends.in(part)) {
      if (++records % rules.size > 0) continue;
      ranges.push({ start, end });
      start = end;
    }
  }
  return start < all.end ? [...ranges, { start, end: all.end }] : ranges;
}
