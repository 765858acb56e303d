import { stat } from "node:fs/promises";
import { problemOf } from "../domain/errors.js";
import type { Log } from "../domain/log.js";
import type { Settings } from "../domain/settings.js";
import { loadSettings } from "./index.js";

/**
 * Follows edits to the file, so that a worker or listener needs no restart. The same settings are the same object.
 * An edit with a mistake is reported, and the last good settings stay.
 */
export async function currentSettings(file: string, log: Log): Promise<() => Promise<Settings>> {
  const editedAt = async (): Promise<number | undefined> => (await stat(file).catch(() => undefined))?.mtimeMs;
  let loadedEdit = await editedAt();
  let settings = Promise.resolve(await loadSettings(file));
  return async () => {
    const edit = await editedAt();
    if (edit !== loadedEdit) {
      loadedEdit = edit;
      const lastGood = settings;
      settings = loadSettings(file).catch((error: unknown) => {
        log.error({ code: "settings" }, `Keeping the earlier settings. ${problemOf(error).message}`);
        return lastGood;
      });
    }
    return settings;
  };
}
