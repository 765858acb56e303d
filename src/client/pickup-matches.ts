import { LadingError } from "../domain/errors.js";
import { isIgnored, isInside, isToken, pathWithin } from "../domain/paths.js";
import { firstFew } from "../domain/reconcile.js";
import type { StoredFile } from "../domain/stored-file.js";
import { shortened } from "../domain/text.js";
import { readFileList } from "../pickups/file-list.js";
import { fileFilter } from "../pickups/filter.js";
import type { PickupPlan } from "./pickup-plan.js";
import { findAll } from "./sight.js";
import { manifestFilter, type SourceSite } from "./source-files.js";

/** The files that a pickup's settings select now: in the order of its list, or else by name. */
export async function findMatches(site: SourceSite, plan: PickupPlan): Promise<StoredFile[]> {
  const { pickup, directory, date, foldersOfPieces } = plan;
  const skip = (path: string): boolean =>
    isIgnored(site.source, path) || foldersOfPieces.some((folder) => isInside(folder, path));
  const isManifest = manifestFilter(site.source);
  const isData = (path: string): boolean =>
    !skip(path) && !isToken(path) && !isManifest(path) && path !== pickup.fileList;
  const isWanted = fileFilter(pickup, date);

  const names = pickup.fileList === undefined ? pickup.files : await readFileList(site.storage, pickup.fileList);
  if (names) {
    const paths = new Set(names.map((name) => pathWithin(directory, name)));
    return (await findListed(site, plan, [...paths].filter(isData))).filter(isWanted);
  }

  const matches: StoredFile[] = [];
  for await (const file of site.storage.list(directory, { recursive: pickup.subfolders, skip })) {
    if (isWanted(file) && isData(file.path)) matches.push(file);
  }
  return matches.sort((a, b) => (a.path < b.path ? -1 : 1));
}

async function findListed(site: SourceSite, { pickup }: PickupPlan, paths: string[]): Promise<StoredFile[]> {
  const found = await findAll(site, paths);
  const missing = paths.filter((path) => !found.has(path));
  if (missing.length === 0) return paths.map((path) => found.get(path)!);
  throw new LadingError(
    "file-missing",
    firstFew(missing.map((path) => `${shortened(path, 200)} is listed, but is not in source ${pickup.source}.`)),
    `Once every listed file is there, run: lading pickup ${pickup.name}`,
  );
}
