import { LadingError } from "../domain/errors.js";
import type { Location } from "../domain/settings.js";
import type { Storage } from "./storage.js";

/** Loads the SDK of this kind only. Nothing connects until the first request. */
export async function openStorage(location: Location): Promise<Storage> {
  if (location.kind !== "folder") throw new LadingError("settings", `Cannot open a source of kind ${location.kind}.`);
  const { FolderStorage } = await import("./folder/folder-storage.js");
  return new FolderStorage(location.path);
}
