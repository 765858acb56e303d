import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import type { Contents } from "../domain/delivery.js";
import { hasCode, LadingError } from "../domain/errors.js";
import type { Started, StartOptions } from "../domain/requests.js";
import type { StoredFile } from "../domain/stored-file.js";
import { deliveriesOfManifest, loadDelivery } from "../postgres/deliveries.js";
import { arrivalKey, knownArrivals, register } from "../postgres/register.js";
import { contentsOfFiles, contentsOfManifest, feedFor, statAll } from "./contents.js";
import type { Services } from "./services.js";
import { locate, type Site } from "./sites.js";
import { startWorkflow } from "./workflows.js";

export function manifestArrivalKey(taskQueue: string, { origin }: Site, manifest: StoredFile): string {
  return arrivalKey(taskQueue, origin, manifest.path, manifest.version);
}

async function begin(
  services: Services,
  site: Site,
  key: string,
  contents: Contents,
  options: StartOptions,
): Promise<Started> {
  const { checkOnly, startDate } = options;
  const { taskQueue } = await services.settings();
  // A check is no arrival: it may be repeated, and the real delivery may follow.
  const arrival = {
    key: checkOnly ? arrivalKey(randomUUID()) : key,
    taskQueue,
    origin: site.origin,
    checkOnly,
    startDate,
  };
  const started = await services.db.transaction((tx) => register(tx, arrival, contents));
  if (started.isNew) await startWorkflow(services, await loadDelivery(services.db, started.id));
  return started;
}

/** Starts the delivery of this version of a manifest, unless it has one. */
export async function noticeManifest(
  services: Services,
  site: Site,
  manifest: StoredFile,
  options: StartOptions = {},
): Promise<Started | "being-written" | "no-manifest"> {
  const settings = await services.settings();
  const key = manifestArrivalKey(settings.taskQueue, site, manifest);
  const known = options.checkOnly ? undefined : (await knownArrivals(services.db, [key])).get(key);
  if (known) return { id: known, isNew: false };
  try {
    const contents = await contentsOfManifest(settings, site, manifest);
    return typeof contents === "string" ? contents : await begin(services, site, key, contents, options);
  } catch (error) {
    if (hasCode(error, "file-changed")) return "being-written";
    throw error;
  }
}

/** Starts the delivery of a manifest named by a person, waiting for it if it is still being written. */
export async function startManifest(services: Services, file: string, options: StartOptions = {}): Promise<Started> {
  const { site, paths } = await locate(services, [file], options.source);
  const path = paths[0]!;
  await services.temporal.require();
  for (let look = 0; ; look++) {
    const manifest = await site.storage.stat(path);
    if (!manifest) return alreadyTaken(services, site, path, file, options);
    const noticed = await noticeManifest(services, site, manifest, options);
    if (noticed === "no-manifest") {
      throw new LadingError("manifest-invalid", `${file} is XML, but its root element is not <manifest>.`);
    }
    if (noticed !== "being-written") return noticed;
    if (look === 0) services.log.info({}, `${file} ends early. Waiting for the sender to finish writing it.`);
    await setTimeout(250);
  }
}

/** A listener may have published and archived the manifest a moment ago. */
async function alreadyTaken(
  services: Services,
  site: Site,
  path: string,
  file: string,
  options: StartOptions,
): Promise<Started> {
  const latest = (await deliveriesOfManifest(services.db, site.origin, path)).at(-1);
  if (!latest || options.checkOnly) throw new LadingError("usage", `There is no manifest at ${file}.`);
  services.log.info({ delivery: latest.id }, `${file} is gone. Its last delivery was ${latest.id}.`);
  return { id: latest.id, isNew: false };
}

/** Starts one delivery of files that have no manifest, as they are now. */
export async function startFiles(
  services: Services,
  files: string[],
  feedName: string,
  options: StartOptions = {},
): Promise<Started> {
  const settings = await services.settings();
  const { site, paths } = await locate(services, files, options.source);
  let contents: Contents;
  try {
    contents = contentsOfFiles(feedFor(settings, site, feedName, "The command"), await statAll(site, paths));
  } catch (error) {
    // Here the mistake is the caller's, and no sender's.
    const isCallers = hasCode(error, "unknown-process-type") || hasCode(error, "file-missing");
    throw isCallers ? new LadingError("usage", error.message) : error;
  }
  await services.temporal.require();
  const versions = contents.files.map(({ chosen }) => chosen);
  return begin(services, site, arrivalKey(settings.taskQueue, site.origin, feedName, versions), contents, options);
}
