import { access, constants } from "node:fs/promises";
import { contentsOfManifest } from "../client/contents.js";
import { manifestFilter, type SourceSite } from "../client/source-files.js";
import { manifestArrivalKey } from "../client/start.js";
import { isIgnored } from "../domain/paths.js";
import { LadingError } from "../domain/errors.js";
import type { CopyTo, Decryption, Location, Settings, Source } from "../domain/settings.js";
import type { StoredFile } from "../domain/stored-file.js";
import { countOf, formatCount } from "../domain/units.js";
import type { Sql } from "../postgres/database.js";
import { knownArrivals } from "../postgres/register.js";
import { describeLocation, type Storages } from "../storage/index.js";
import type { Result } from "./findings.js";

/** Only a folder tells whether it may be written to without being written to. */
async function requireWritable(location: Location, nextStep: string): Promise<string> {
  if (location.kind !== "folder") return " Writing there was not tried.";
  await access(location.path, constants.W_OK).catch(() => {
    throw new LadingError("access-denied", `This user may not write in ${location.path}.`, nextStep);
  });
  return "";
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

  const writing =
    source.afterPickup === "keep" ? "" : await requireWritable(location, "Allow it, or set `afterPickup: keep`.");
  const count = countOf(taken, "manifest");
  const message = `${describeLocation(location)} can be read, and \`lading listen\` would take ${count}.${writing}`;
  if (refusals.length === 0) return message;
  return { warning: `${message} It would refuse ${formatCount(refusals.length)}. The first: ${refusals[0]}` };
}

export async function checkCopyTo(storages: Storages, { location }: CopyTo): Promise<string> {
  await requireFolder(location);
  const listing = (await storages.get(location)).list("", { recursive: false })[Symbol.asyncIterator]();
  await listing.next();
  await listing.return?.();
  const writing = await requireWritable(location, "Allow it, or mend `copyTo.url`.");
  return `${describeLocation(location)} can be reached.${writing}`;
}

export async function checkDecryption(decryption: Decryption): Promise<string> {
  const { loadKeys } = await import("../records/containers/pgp.js");
  const { verificationKeys } = await loadKeys(decryption);
  return `The private key is usable${verificationKeys ? ", and so is the sender's public key" : ""}.`;
}
