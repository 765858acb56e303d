import pLimit from "p-limit";
import { hasCode, problemOf } from "../domain/errors.js";
import type { StoredFile } from "../domain/stored-file.js";
import type { Disposal } from "../storage/index.js";
import type { Site } from "./sites.js";

export interface Released {
  /** The files that are no longer where they were. */
  gone: StoredFile[];
  warnings: string[];
}

function dispose({ storage, source }: Site, file: StoredFile, owner: string): Promise<Disposal> | undefined {
  switch (source?.afterPickup) {
    case "delete":
      return storage.remove(file);
    case "archive":
      return storage.move(file, `${source.archive}/${owner}/${file.path}`, { overwrite: false });
    case "rename":
      // A sender who uses the same names every night finds yesterday's in the way.
      return storage
        .move(file, file.path + source.renameSuffix, { overwrite: false })
        .then((result) =>
          result === "occupied"
            ? storage.move(file, `${file.path}.${owner}${source.renameSuffix}`, { overwrite: false })
            : result,
        );
    default:
      return undefined;
  }
}

/**
 * Does what the source's `afterPickup` says, to these versions only and never over another file. Fails only in an
 * outage; anything else is a warning.
 *
 * @param owner The ID of the delivery or transfer, which names its folder in the archive.
 */
export async function releaseFiles(site: Site, files: StoredFile[], owner: string): Promise<Released> {
  const released: Released = { gone: [], warnings: [] };
  await pLimit(8).map(files, async (file) => {
    const leftBecause = (why: string): void => void released.warnings.push(`${file.path} was left in place: ${why}`);
    try {
      const disposal = await dispose(site, file, owner);
      if (disposal === "done" || disposal === "gone") released.gone.push(file);
      if (disposal === "changed") leftBecause("it has changed since it was read.");
      if (disposal === "occupied") leftBecause("another file has its new name.");
    } catch (error) {
      if (hasCode(error, "unreachable")) throw error;
      leftBecause(problemOf(error).message);
    }
  });
  return released;
}
