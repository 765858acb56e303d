import { LadingError } from "../domain/errors.js";
import { tokenSuffixes } from "../domain/paths.js";
import type { Build } from "../domain/transfer.js";
import { accessDenied } from "../storage/failures.js";
import type { Storage } from "../storage/index.js";
import { haveSameBytes } from "../storage/versions.js";

type Placement = "placed" | "outdated";

/**
 * Moves a build to its target, or finds that an earlier attempt has. It is `outdated`, and must be made again, if
 * someone else has changed or taken the target since, or has removed the build.
 */
export async function placeBuild(storage: Storage, build: Build, target: string): Promise<Placement> {
  const { file, replaces } = build;
  // In this order, another attempt's move between the two looks is never taken for someone else's change.
  const occupant = await storage.stat(target);
  if (!(await storage.stat(file.path))) return whereBuildWent(storage, build, target);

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
  if (moved === "gone") return whereBuildWent(storage, build, target);
  if (moved === "occupied" && !(await storage.stat(target))) {
    throw accessDenied(target, "a folder or a broken link has that name", "Move it away, and replay the transfer.");
  }
  return moved === "done" ? "placed" : "outdated";
}

/** With no target to tell, building again could append twice, and going on could release the only pieces. */
async function whereBuildWent(storage: Storage, { file, replaces }: Build, target: string): Promise<Placement> {
  const occupant = await storage.stat(target);
  if (occupant) return occupant.version === replaces?.version ? "outdated" : "placed";
  throw new LadingError(
    "file-missing",
    `The joined file is neither at ${file.path} nor at ${target}: someone has removed it, or a delivery has taken it.`,
    "If `lading status` shows no such delivery, send the pieces again under a new TransferId.",
  );
}
