import { tokenSuffixes } from "../domain/paths.js";
import type { Build } from "../domain/transfer.js";
import type { Storage } from "../storage/index.js";
import { haveSameBytes } from "../storage/versions.js";

/**
 * Moves a build to its target, or finds that an earlier attempt has. It is `outdated`, and must be made again, if
 * someone else has changed or taken the target since, or has removed the build.
 */
export async function placeBuild(storage: Storage, build: Build, target: string): Promise<"placed" | "outdated"> {
  const { file, replaces } = build;
  // In this order, another attempt's move between the two looks is never taken for someone else's change.
  const occupant = await storage.stat(target);
  if (!(await storage.stat(file.path))) {
    return replaces && (await storage.stat(target))?.version === replaces.version ? "outdated" : "placed";
  }

  if (occupant?.version !== replaces?.version) {
    // A move is a copy and then a removal, and may have stopped between them.
    return occupant && (await haveSameBytes(storage, file, occupant)) ? "placed" : "outdated";
  }

  // These spoke for the old file. Without them, no delivery takes the new one before the move is finished.
  for (const suffix of tokenSuffixes) {
    const token = await storage.stat(target + suffix);
    if (token) await storage.remove(token);
  }
  const moved = await storage.move(file, target, { overwrite: replaces !== null });
  return moved === "done" || moved === "gone" ? "placed" : "outdated";
}
