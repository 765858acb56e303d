import { constants, open } from "node:fs/promises";
import type { ByteRange, StoredFile } from "../../domain/stored-file.js";
import type { BufferPool } from "../buffer-pool.js";
import { fileChanged } from "../failures.js";
import { obstacleTo } from "../versions.js";
import { ignoreMissing } from "./errors.js";
import { storedFile } from "./files.js";

const bufferSize = 1024 * 1024;

export async function* readVersion(
  realPath: string,
  file: StoredFile,
  range: ByteRange,
  pool?: BufferPool,
): AsyncIterable<Buffer> {
  // Without O_NONBLOCK, a named pipe that has taken the file's place would hold the open for ever.
  const handle = await open(realPath, constants.O_RDONLY | constants.O_NONBLOCK).catch(ignoreMissing);
  if (!handle) throw fileChanged(file.path);
  const checkVersion = async (): Promise<void> => {
    if (obstacleTo(file, storedFile(file.path, await handle.stat({ bigint: true })))) throw fileChanged(file.path);
  };
  try {
    await checkVersion();
    for (let position = range.start; position < range.end;) {
      const size = Math.min(bufferSize, range.end - position);
      const buffer = pool?.take(size) ?? Buffer.allocUnsafe(size);
      const { bytesRead } = await handle.read(buffer, 0, buffer.length, position);
      if (bytesRead === 0) throw fileChanged(file.path);
      position += bytesRead;
      yield buffer.subarray(0, bytesRead);
    }
    await checkVersion();
  } finally {
    await handle.close();
  }
}
