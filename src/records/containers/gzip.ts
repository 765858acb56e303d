import { createGunzip } from "node:zlib";
import { LadingError } from "../../domain/errors.js";
import { refuseExtremeRatio } from "./expansion.js";
import { inflate, inflateOptions } from "./inflate.js";
import { WatchedInput } from "./watched-input.js";

/** Reads every member of a gzip file. Zeros may follow the last. */
export async function* gunzip(name: string, bytes: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  const input = new WatchedInput();
  const inflater = createGunzip(inflateOptions);
  let endOfData = 0;
  let expanded = 0;

  async function* notingEndOfData(): AsyncIterable<Buffer> {
    let offset = 0;
    for await (const part of input.watch(bytes)) {
      const last = part.findLastIndex((byte) => byte !== 0);
      if (last >= 0) endOfData = offset + last + 1;
      offset += part.length;
      yield part;
    }
  }

  try {
    for await (const part of inflate(notingEndOfData(), inflater)) {
      expanded += part.length;
      refuseExtremeRatio(name, inflater.bytesWritten, expanded);
      yield part;
    }
  } catch (error) {
    const truncated = (error as NodeJS.ErrnoException).code === "Z_BUF_ERROR";
    throw input.explain(error, unreadable(name, truncated ? "is truncated" : "is damaged, or is not a gzip file"));
  }
  // zlib takes a zero after a member for the end, and drops whatever follows without a word.
  if (inflater.bytesWritten < endOfData) throw unreadable(name, "has more data after the zeros that end its gzip data");
}

function unreadable(name: string, finding: string): LadingError {
  return new LadingError("file-unreadable", `${name} ${finding}.`, "Ask the sender to send it again.");
}
