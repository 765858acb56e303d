import { posix } from "node:path";
import { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import { ignoring } from "../failures.js";
import { partsOf } from "../parts.js";
import { pipelined } from "../pipelined.js";
import type { Bytes } from "../storage.js";
import { temporaryName } from "../temporary-name.js";
import { ignoreMissing, SftpFailure, status } from "./errors.js";
import { statsOf } from "./files.js";
import type { Session } from "./session.js";

const writesAtOnce = 64;
const writeSize = 32 * 1024;

/** Lends an unused name beside the target, and clears away whatever is left under it. */
export async function withTemporary<T>(
  session: Session,
  target: string,
  use: (temporary: string) => Promise<T>,
): Promise<T> {
  await makeFolder(session, posix.dirname(target));
  const temporary = posix.join(posix.dirname(target), temporaryName());
  try {
    return await use(temporary);
  } finally {
    await unlink(session, temporary).catch(() => {});
  }
}

export async function upload(session: Session, path: string, bytes: Bytes): Promise<void> {
  const handle = await session.request<Buffer>((sftp, done) => sftp.open(path, "w", done));
  const writes = pipelined(
    partsOf(bytes, () => writeSize),
    writesAtOnce,
    (part) =>
      session.request((sftp, done) => sftp.write(handle, part.bytes, 0, part.bytes.length, part.position, done)),
  );
  try {
    await finished(Readable.from(writes).resume());
  } catch (error) {
    await session.release(handle);
    throw error;
  }
  // A gateway stores the file only now, so this answer counts.
  await session.request((sftp, done) => sftp.close(handle, done));
}

/** Renames a file. `impossible` is all that a server says of a target on another file system. */
export async function place(
  session: Session,
  origin: string,
  target: string,
  overwrite: boolean,
): Promise<"placed" | "taken" | "impossible"> {
  const isTaken = async (): Promise<boolean> => (await statsOf(session, target, "lstat")) !== undefined;
  // SFTP's rename refuses to overwrite, atomically on OpenSSH, but not every server keeps to that.
  if (await isTaken()) {
    if (!overwrite) return "taken";
    const replaced = await replace(session, origin, target);
    if (replaced !== undefined) return replaced ? "placed" : "impossible";
    await unlink(session, target);
  }
  if (await succeeds(session.request((sftp, done) => sftp.rename(origin, target, done)))) return "placed";
  if (!(await isTaken())) return "impossible";
  return overwrite ? place(session, origin, target, overwrite) : "taken";
}

/** Overwrites in one step. Gives undefined if the server lacks OpenSSH's extension for that, for which ssh2 throws. */
async function replace(session: Session, origin: string, target: string): Promise<boolean | undefined> {
  try {
    return await succeeds(session.request((sftp, done) => sftp.ext_openssh_rename(origin, target, done)));
  } catch (error) {
    if (error instanceof SftpFailure) throw error;
    return undefined;
  }
}

async function succeeds(request: Promise<void>): Promise<boolean> {
  return (await request.then(() => true, ignoring(status.failure, status.unsupported, status.noSuchFile))) ?? false;
}

export async function unlink(session: Session, path: string): Promise<void> {
  await session.request((sftp, done) => sftp.unlink(path, done)).catch(ignoreMissing);
}

export async function makeFolder(session: Session, path: string): Promise<void> {
  if (path === "/" || (await statsOf(session, path))) return;
  await makeFolder(session, posix.dirname(path));
  // It fails if another writer has just made it.
  await session.request((sftp, done) => sftp.mkdir(path, done)).catch(ignoring(status.failure));
}
