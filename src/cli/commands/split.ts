import { createHash } from "node:crypto";
import { basename, join, resolve } from "node:path";
import pLimit from "p-limit";
import { LadingError } from "../../domain/errors.js";
import type { RecordSeparator } from "../../domain/feed.js";
import type { ByteRange } from "../../domain/stored-file.js";
import { printable } from "../../domain/text.js";
import { bodyPathOf } from "../../domain/transfer.js";
import { countOf, parseSize } from "../../domain/units.js";
import { makeFolder, openStorage, requireLocalFile } from "../../storage/index.js";
import { writePiece } from "../../transfers/piece-files.js";
import { split, transferIdOf, type SplitRules } from "../../transfers/split.js";
import { countArgument } from "../options.js";
import { propertiesFrom, type PieceOptions } from "../piece-options.js";

interface SplitOptions extends PieceOptions, Pick<SplitRules, "by" | "delimiter"> {
  size: string;
  out: string;
  header?: boolean;
  recordSeparator: RecordSeparator;
  targetHost?: string;
  targetName?: string;
}

/** Each is flushed to disk, and the disk takes several flushes as one. */
const piecesAtOnce = 8;

function sizeOf({ by, size }: SplitOptions): number {
  const amount = by === "bytes" ? parseSize(size) : countArgument(size);
  if (!amount) throw new LadingError("usage", `${size} is no size above zero.`, "Write it like 4096, 64KB or 2GB.");
  return amount;
}

export default async function splitFile(options: SplitOptions, path: string): Promise<void> {
  const { folder, file } = await requireLocalFile(path);

  // The options are checked before the file is read. The ID and the total follow from it.
  const { PieceNumber, ...given } = propertiesFrom(options, {
    TransferId: "unknown",
    SourceName: basename(path),
    PieceNumber: 1,
    TotalPieces: 1,
    StartTime: Date.now(),
    SourceEncoding: "UTF-8",
    HeaderEnd: options.header ? options.recordSeparator : null,
  });
  const { targetHost = "", targetName = given.SourceName } = options;
  const TransferId = options.transferId ?? transferIdOf(given.SourceName, targetHost, targetName, given.StartTime);
  const { header, ranges } = await split(
    { name: path, size: file.size, read: () => folder.read(file) },
    { ...options, size: sizeOf(options), header: options.header ?? false, encoding: given.SourceEncoding! },
  );
  const shared = { ...given, TransferId, TotalPieces: ranges.length };
  async function* bodyOf(range: ByteRange): AsyncIterable<Buffer> {
    yield header;
    yield* folder.read(file, range);
  }

  await makeFolder(options.out);
  const out = await openStorage({ kind: "folder", path: resolve(options.out) });
  const mark = createHash("sha256").update(TransferId).digest("hex").slice(0, 12);
  const pieces = await pLimit(piecesAtOnce).map(ranges, async (range, at) => {
    const written = await writePiece(out, "", mark, { ...shared, PieceNumber: PieceNumber + at }, bodyOf(range));
    return join(options.out, bodyPathOf(written.path));
  });
  const text = `Wrote ${countOf(pieces.length, "piece")} of transfer ${TransferId} to ${options.out}`;
  console.log(options.json ? JSON.stringify({ ...shared, pieces }, null, 2) : printable(text));
}
