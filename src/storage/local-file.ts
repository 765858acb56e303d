import { mkdir, realpath, stat } from "node:fs/promises";
import { basename, dirname } from "node:path";
import { LadingError } from "../domain/errors.js";
import type { StoredFile } from "../domain/stored-file.js";
import { translate } from "./folder/errors.js";
import { openStorage } from "./open-storage.js";
import type { Storage } from "./storage.js";

/** A file that a person has named. It belongs to no source, so a link to it may lead anywhere. */
export interface LocalFile {
  folder: Storage;
  file: StoredFile;
}

export async function findLocalFile(path: string): Promise<LocalFile | undefined> {
  const real = await realpath(path).catch(() => undefined);
  if (real === undefined) return undefined;
  const folder = await openStorage({ kind: "folder", path: dirname(real) });
  const file = await folder.stat(basename(real));
  return file && { folder, file };
}

export async function requireLocalFile(path: string): Promise<LocalFile> {
  const local = await findLocalFile(path);
  if (local) return local;
  const isFolder = (await stat(path).catch(() => undefined))?.isDirectory();
  throw new LadingError("usage", isFolder ? `${path} is a folder. Name a file in it.` : `There is no file ${path}.`);
}

export async function makeFolder(path: string): Promise<void> {
  await mkdir(path, { recursive: true }).catch((error: unknown) => {
    throw translate(error, path);
  });
}
