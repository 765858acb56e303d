import type { Site } from "../../client/sites.js";
import { hasCode, LadingError, problemOf } from "../../domain/errors.js";
import { tokenSuffixes } from "../../domain/paths.js";
import type { StoredFile } from "../../domain/stored-file.js";
import type { Transfer } from "../../domain/transfer.js";
import { unusedTokens } from "../../postgres/tokens.js";
import { addTransferWarning } from "../../postgres/transfers/transfers.js";
import type { Step } from "../boundary.js";

/** Lets a waiting delivery go on. The file is at its target by now, so anything but an outage is only a warning. */
export async function writeToken({ db }: Step, { storage, origin }: Site, { id, target }: Transfer): Promise<void> {
  const path = target! + tokenSuffixes[0];
  try {
    const file = await storage.stat(target!);
    if (!file) throw new LadingError("file-missing", `${target} is no longer there.`);
    const counts = async (token: StoredFile | undefined): Promise<boolean> =>
      token !== undefined &&
      token.modifiedAt >= file.modifiedAt &&
      (await unusedTokens(db, origin, [token])).has(token);

    if (await counts(await storage.stat(path))) return;
    if (await counts(await storage.write(path, [], { overwrite: true }))) return;
    // Some sources tell the time in whole seconds, or by several clocks. The next attempt comes a second later.
    throw new LadingError("unreachable", `By the source's clock, ${path} is not yet new enough to count.`);
  } catch (error) {
    if (hasCode(error, "unreachable")) throw error;
    await addTransferWarning(db, id, `No token was written. ${problemOf(error).message}`);
  }
}
