import { Readable } from "node:stream";
import { crc32, createInflateRaw } from "node:zlib";
import yauzl from "yauzl";
import { LadingError } from "../../domain/errors.js";
import type { Entry } from "../format.js";
import type { DataFile } from "../reader.js";
import { refuseExtremeRatio } from "./expansion.js";
import { inflate, inflateOptions } from "./inflate.js";
import { WatchedInput } from "./watched-input.js";

const notData = /\/$|(^|\/)(__MACOSX\/|\.DS_Store$)/;

/** The data files of a zip, in the order of its directory. */
export async function* unzip(file: DataFile): AsyncIterable<Entry, void> {
  const input = new WatchedInput();
  let expanded = 0;
  try {
    const reader = new RangeReader(file, input);
    const archive = await yauzl.fromRandomAccessReaderPromise(reader, file.size, { autoClose: false });
    for await (const entry of archive.eachEntry()) {
      if (notData.test(entry.fileName)) continue;
      if (!entry.canDecodeFileData()) throw undecodable(file, entry);
      expanded += entry.uncompressedSize;
      refuseExtremeRatio(file.name, file.size, expanded);
      const { fileDataStart } = await archive.readLocalFileHeaderPromise(entry, { minimal: true });
      yield { name: entry.fileName, bytes: verifiedBytes(file, entry, fileDataStart) };
    }
  } catch (error) {
    throw input.explain(error, damaged(`${file.name} is truncated or damaged, or is not a zip file.`));
  }
}

class RangeReader extends yauzl.RandomAccessReader {
  constructor(
    private readonly file: DataFile,
    private readonly input: WatchedInput,
  ) {
    super();
  }

  override _readStreamForRange(start: number, end: number): Readable {
    return Readable.from(this.input.watch(this.file.read({ start, end })), { objectMode: false });
  }
}

/** yauzl's own streams never check the CRC-32. */
async function* verifiedBytes(file: DataFile, entry: yauzl.Entry, start: number): AsyncIterable<Buffer> {
  const mismatch = damaged(`${entry.fileName} in ${file.name} does not match the size and checksum stored with it.`);
  const input = new WatchedInput();
  const stored = input.watch(file.read({ start, end: start + entry.compressedSize }));
  let size = 0;
  let checksum = 0;
  try {
    for await (const part of entry.compressionMethod === 0
      ? stored
      : inflate(stored, createInflateRaw(inflateOptions))) {
      size += part.length;
      if (size > entry.uncompressedSize) throw mismatch;
      checksum = crc32(part, checksum);
      yield part;
    }
  } catch (error) {
    throw input.explain(error, mismatch);
  }
  if (size !== entry.uncompressedSize || checksum !== entry.crc32) throw mismatch;
}

function damaged(finding: string): LadingError {
  return new LadingError("file-unreadable", finding, "Ask the sender to send it again.");
}

function undecodable(file: DataFile, entry: yauzl.Entry): LadingError {
  const finding = entry.isEncrypted() ? "has a zip password" : `uses compression method ${entry.compressionMethod}`;
  return new LadingError(
    "file-unreadable",
    `${entry.fileName} in ${file.name} ${finding}.`,
    "Ask the sender for a zip with plain Deflate, inside OpenPGP if it must be encrypted.",
  );
}
