import type { Stats } from "ssh2";
import type { ByteRange, StoredFile } from "../../domain/stored-file.js";
import { fileChanged } from "../failures.js";
import { pipelined } from "../pipelined.js";
import { rangesOf } from "../ranges.js";
import { obstacleTo } from "../versions.js";
import { ignoreMissing } from "./errors.js";
import { statsOf, storedFile } from "./files.js";
import type { Session } from "./session.js";

/** Enough to fill SSH's window of 2 MB even on a server that answers with 32 KB at a time. */
const readsAtOnce = 64;
const readSize = 64 * 1024;

export async function* readVersion(
  session: Session,
  realPath: string,
  file: StoredFile,
  range: ByteRange,
): AsyncIterable<Buffer> {
  const checkVersion = (stats: Stats | undefined): void => {
    if (obstacleTo(file, storedFile(file.path, stats))) throw fileChanged(file.path);
  };
  checkVersion(await statsOf(session, realPath));
  const handle = await session.request<Buffer>((sftp, done) => sftp.open(realPath, "r", done)).catch(ignoreMissing);
  if (!handle) throw fileChanged(file.path);

  const readRange = async ({ start, end }: ByteRange): Promise<Buffer> => {
    const buffer = Buffer.allocUnsafe(end - start);
    for (let filled = 0; filled < buffer.length;) {
      const count = await session.request<number>((sftp, done) =>
        sftp.read(handle, buffer, filled, buffer.length - filled, start + filled, done),
      );
      if (count === 0) throw fileChanged(file.path);
      filled += count;
    }
    return buffer;
  };
  try {
    yield* pipelined(rangesOf(range, readSize), readsAtOnce, readRange);
    checkVersion(await session.request<Stats>((sftp, done) => sftp.fstat(handle, done)));
  } finally {
    await session.release(handle);
  }
}
