import type { Transform } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { ZlibOptions } from "node:zlib";

/** Each part of the output costs a trip to zlib's thread, and the default is 16 KB. */
export const inflateOptions: ZlibOptions = { chunkSize: 512 * 1024 };

/** Reads `bytes` to their end even where the inflater stops sooner, since an outer wrapper is verified only there. */
export async function* inflate(bytes: AsyncIterable<Buffer>, inflater: Transform): AsyncIterable<Buffer> {
  const feeding = pipeline(bytes, inflater);
  const settled = Promise.allSettled([feeding]);
  try {
    yield* inflater.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>;
    await feeding;
  } finally {
    inflater.destroy();
    await settled;
  }
}
