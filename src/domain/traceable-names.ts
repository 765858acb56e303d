import { LadingError } from "./errors.js";
import { baseNameOf, directoryOf, pathWithin } from "./paths.js";

/** `{transaction ID}-{hash of the base name}_{start date}`, then a chunk's number, then an extension. */
export interface TraceableName {
  /** What the chunks of one file share: all up to the end of the start date. */
  stem: string;
  /** As YYYYMMDDHHMMSS, which sorts as text. */
  startDate: string;
  /** Counts from 0. Null for a file in one chunk. */
  chunk: number | null;
  extension: string;
}

const traceable = /^([0-9a-f]{40}-[0-9a-f]{5}_(\d{14}))(?:\.(\d{5,}))?(\..+)?$/i;

export function parseTraceableName(path: string): TraceableName | undefined {
  const [, stem, startDate, chunk, extension = ""] = traceable.exec(baseNameOf(path)) ?? [];
  if (!stem || !startDate) return undefined;
  return { stem, startDate, chunk: chunk === undefined ? null : Number(chunk), extension };
}

export function formatTraceableName({ stem, chunk, extension }: Omit<TraceableName, "startDate">): string {
  return stem + (chunk === null ? "" : `.${String(chunk).padStart(5, "0")}`) + extension;
}

/** The path of the chunk before this one, if it is a chunk and not the first. */
export function previousChunkOf(path: string): string | undefined {
  const name = parseTraceableName(path);
  return name?.chunk
    ? pathWithin(directoryOf(path), formatTraceableName({ ...name, chunk: name.chunk - 1 }))
    : undefined;
}

interface Entry {
  path: string;
  name: TraceableName | undefined;
  /** The same for the chunks of one file. */
  sequence: string;
}

function entryOf(path: string): Entry {
  const name = parseTraceableName(path);
  return { path, name, sequence: name ? `${directoryOf(path)}/${name.stem}${name.extension}` : path };
}

const compare = (a: string, b: string): number => Number(a > b) - Number(a < b);

function inLoadOrder(a: Entry, b: Entry): number {
  return (
    compare(a.name?.startDate ?? "", b.name?.startDate ?? "") ||
    compare(a.sequence, b.sequence) ||
    (a.name?.chunk ?? -1) - (b.name?.chunk ?? -1)
  );
}

function refuseGaps(ordered: Entry[], takenEarlier: ReadonlySet<string>): void {
  const nextChunks = new Map<string, number>();
  for (const { path, name, sequence } of ordered) {
    if (!name || name.chunk === null) continue;
    const next = nextChunks.get(sequence) ?? 0;
    if (name.chunk > next && !takenEarlier.has(previousChunkOf(path)!)) {
      const finding = `${path} is there, but the chunk ${formatTraceableName({ ...name, chunk: next })} is not.`;
      throw new LadingError("file-missing", finding, "Run the pickup again once every chunk has arrived.");
    }
    nextChunks.set(sequence, name.chunk + 1);
  }
}

/**
 * The files of one run in the order in which they load, so that the last wins: other names by path, then traceable ones
 * by start date, each with its chunks in order. Fails if a chunk is missing before one that is there.
 *
 * @param takenEarlier Chunks that earlier runs have taken, and that this one may go on from.
 */
export function inTraceableOrder(paths: string[], takenEarlier: ReadonlySet<string> = new Set()): string[] {
  const ordered = paths.map(entryOf).sort(inLoadOrder);
  refuseGaps(ordered, takenEarlier);
  return ordered.map(({ path }) => path);
}
