import { pipeline, Readable } from "node:stream";
import { createGzip } from "node:zlib";
import { stringify } from "csv-stringify/sync";
import type { CopyField } from "../domain/copy.js";

/** Level 2 takes two fifths of the default's time, for a file that is an eighth larger. */
const compression = { level: 2, chunkSize: 1024 * 1024 };

/** @param pages CSV as Postgres writes it, which keeps NULL and the empty string apart just as Lading reads them. */
export function gzipCsv(fields: CopyField[], pages: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  async function* text(): AsyncGenerator<Buffer> {
    yield Buffer.from(stringify([fields.map((field) => field.name)]));
    yield* pages;
  }
  // A failure reaches whoever reads the result, so the callback has nothing to add.
  return pipeline(Readable.from(text(), { highWaterMark: 1 }), createGzip(compression), () => {});
}
