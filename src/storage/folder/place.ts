import { link, lstat, mkdir, open, rename, rm, type FileHandle } from "node:fs/promises";
import { dirname, join } from "node:path";
import { codeOf } from "../failures.js";
import type { Bytes } from "../storage.js";
import { temporaryName } from "../temporary-name.js";
import { ignoreMissing } from "./errors.js";

/** Another file system, one without hard links, or Linux protecting a file of another user's. */
const cannotLink = ["EXDEV", "ENOTSUP", "ENOSYS", "EPERM"];

const flushEvery = 64 * 1024 * 1024;

/** Lends an unused name beside the target, and clears away whatever is left under it. */
export async function withTemporary<T>(target: string, use: (temporary: string) => Promise<T>): Promise<T> {
  await mkdir(dirname(target), { recursive: true });
  const temporary = join(dirname(target), temporaryName());
  try {
    return await use(temporary);
  } finally {
    await rm(temporary, { force: true });
  }
}

/** Keeps the disk busy while more is written, which would otherwise begin its work only at the end. */
async function writeFlushing(handle: FileHandle, bytes: Bytes): Promise<void> {
  let flushing: Promise<void> | undefined;
  let unflushed = 0;
  for await (const part of bytes) {
    // `writeFile` would cut each part into writes of 512 KB, and take a third more time.
    for (let at = 0; at < part.length;) at += (await handle.write(part, at)).bytesWritten;
    if ((unflushed += part.length) < flushEvery) continue;
    await flushing;
    unflushed = 0;
    // Its failure is awaited later, and must not end the process first.
    (flushing = handle.datasync()).catch(() => {});
  }
  await flushing;
}

export async function writeToDisk(path: string, bytes: Bytes, mode?: number): Promise<void> {
  const handle = await open(path, "wx", mode);
  try {
    await writeFlushing(handle, bytes);
    await handle.sync();
  } finally {
    await handle.close();
  }
}

export async function hardLink(existing: string, name: string): Promise<"linked" | "taken" | "impossible"> {
  try {
    await link(existing, name);
    return "linked";
  } catch (error) {
    if (codeOf(error) === "EEXIST") return "taken";
    if (cannotLink.includes(codeOf(error) ?? "")) return "impossible";
    throw error;
  }
}

/** Gives a finished file its name, and says whether it could. Unlike a rename, a hard link never overwrites. */
export async function place(temporary: string, target: string, overwrite: boolean): Promise<boolean> {
  if (!overwrite) {
    const outcome = await hardLink(temporary, target);
    if (outcome !== "impossible") return outcome === "linked";
    if (await lstat(target).catch(ignoreMissing)) return false;
  }
  await rename(temporary, target);
  return true;
}
