import { access, constants } from "node:fs/promises";
import { join } from "node:path";
import { contentsOfManifest } from "../client/contents.js";
import { manifestFilter, type SourceSite } from "../client/source-files.js";
import { manifestArrivalKey } from "../client/start.js";
import { isIgnored } from "../domain/paths.js";
import { hasCode, LadingError } from "../domain/errors.js";
import type { CopyTo, Decryption, Location, Settings, Source } from "../domain/settings.js";
import type { StoredFile } from "../domain/stored-file.js";
import { transfersIn } from "../domain/transfer.js";
import { countOf, formatCount } from "../domain/units.js";
import type { Sql } from "../postgres/database.js";
import { knownArrivals } from "../postgres/register.js";
import { codeOf } from "../storage/failures.js";
import { describeLocation, type Storages } from "../storage/index.js";
import { temporaryName } from "../storage/temporary-name.js";
import type { Result } from "./findings.js";

/** A folder that is not there yet will be made when it is needed. */
async function requireWritable(folder: string, nextStep: string): Promise<void> {
  await access(folder, constants.W_OK).catch((error: unknown) => {
    if (codeOf(error) === "ENOENT") return;
    throw new LadingError("access-denied", `This user may not write in ${folder}.`, nextStep);
  });
}

async function requireOwnFolders(settings: Settings, { name, location, afterPickup, archive }: Source): Promise<void> {
  if (location.kind !== "folder") return;
  const folders = transfersIn(settings, name).flatMap((transfer) => [transfer.directory, transfer.builderDirectory]);
  if (afterPickup === "archive") folders.push(archive);
  for (const folder of folders) await requireWritable(join(location.path, folder), "Allow it.");
}

/** Tries what `afterPickup` takes on an empty file, whose hidden name no listener or pickup heeds. */
async function requireReleasable({ source, storage }: SourceSite): Promise<void> {
  if (source.afterPickup === "keep") return;
  // In a bucket, a role may have the right to delete without that to write.
  if (source.afterPickup === "delete" && ["s3", "azure"].includes(source.location.kind)) return;
  try {
    await storage.remove((await storage.write(temporaryName(), [], { overwrite: true }))!);
  } catch (error) {
    if (!hasCode(error, "access-denied")) throw error;
    const finding = `Files cannot be written and removed in ${describeLocation(source.location)}.`;
    throw new LadingError("access-denied", finding, "Allow it, or set `afterPickup: keep`.");
  }
}

async function requireFolder(location: Location): Promise<void> {
  if (location.kind !== "folder") return;
  await access(location.path).catch(() => {
    throw new LadingError("settings", `There is no folder ${location.path}.`, "Create it, or mend its `url`.");
  });
}

async function manifestsIn({ source, storage }: SourceSite): Promise<StoredFile[]> {
  const isManifest = manifestFilter(source);
  const skip = (path: string): boolean => isIgnored(source, path);
  const manifests: StoredFile[] = [];
  for await (const file of storage.list("", { recursive: true, skip })) {
    if (isManifest(file.path) && !skip(file.path)) manifests.push(file);
  }
  return manifests;
}

/** @param receipts Postgres, if it has Lading's tables. Without them, no manifest is known yet. */
export async function checkSource(
  settings: Settings,
  storages: Storages,
  source: Source,
  receipts: Sql | undefined,
): Promise<Result> {
  const { location } = source;
  await requireFolder(location);
  const site = { origin: { source: source.name }, source, storage: await storages.get(location) };
  const manifests = await manifestsIn(site);
  const keys = manifests.map((file) => manifestArrivalKey(settings.taskQueue, site, file));
  const known = await (receipts && knownArrivals(receipts, keys));

  let taken = 0;
  const refusals: string[] = [];
  for (const file of manifests.filter((_, at) => !known?.has(keys[at]!))) {
    const contents = await contentsOfManifest(settings, site, file);
    if (typeof contents === "string") continue;
    taken++;
    if (contents.refusal) refusals.push(contents.refusal.message);
  }

  await requireReleasable(site);
  await requireOwnFolders(settings, source);
  const count = countOf(taken, "manifest");
  const message = `${describeLocation(location)} can be read, and \`lading listen\` would take ${count}.`;
  if (refusals.length === 0) return message;
  return { warning: `${message} It would refuse ${formatCount(refusals.length)}. The first: ${refusals[0]}` };
}

export async function checkCopyTo(storages: Storages, { location }: CopyTo): Promise<string> {
  await requireFolder(location);
  const listing = (await storages.get(location)).list("", { recursive: false })[Symbol.asyncIterator]();
  await listing.next();
  await listing.return?.();
  // Nothing in a lake is ever removed, so it gets no trial file.
  if (location.kind !== "folder") return `${describeLocation(location)} can be reached. Writing there was not tried.`;
  await requireWritable(location.path, "Allow it, or mend `copyTo.url`.");
  return `${location.path} can be written to.`;
}

export async function checkDecryption(decryption: Decryption): Promise<string> {
  const { loadKeys } = await import("../records/containers/pgp.js");
  const { verificationKeys } = await loadKeys(decryption);
  return `The private key is usable${verificationKeys ? ", and so is the sender's public key" : ""}.`;
}
