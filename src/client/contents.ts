import { buffer } from "node:stream/consumers";
import type { Contents } from "../domain/delivery.js";
import { LadingError } from "../domain/errors.js";
import type { Feed } from "../domain/feed.js";
import { maxFilesPerDelivery, maxManifestBytes, type Manifest } from "../domain/manifest.js";
import { directoryOf, pathWithin } from "../domain/paths.js";
import type { Settings } from "../domain/settings.js";
import type { StoredFile } from "../domain/stored-file.js";
import { shortened } from "../domain/text.js";
import { formatCount } from "../domain/units.js";
import { invalidManifest, parseManifest } from "../manifest/index.js";
import type { Site } from "./sites.js";

/** A manifest that ends early and has not been written to for this long is taken to be cut off. */
const manifestPatience = 20_000;

/** The feed as it is stored with an attempt, so without the settings that may hold secrets. */
export function feedFor(settings: Settings, { source }: Site, processType: string, listedIn: string): Feed {
  const allowed = source?.feeds ?? [...settings.feeds.keys()];
  const found = settings.feeds.get(processType);
  if (!found || !allowed.includes(processType)) {
    const why = found ? `source ${source?.name} may not deliver` : "is no feed in the settings";
    throw new LadingError(
      "unknown-process-type",
      `${listedIn} names the process type ${shortened(processType, 200)}, which ${why}.`,
      `Add the feed, or have the sender use one of: ${allowed.join(", ")}.`,
    );
  }
  const { decrypt, copyTo, ...feed } = found;
  return feed;
}

function listedIn(
  manifest: Manifest,
  file: StoredFile,
  settings: Settings,
  site: Site,
): Pick<Contents, "feeds" | "files"> {
  const paths = new Set<string>();
  const files = manifest.files.map(({ name, size, recordCount, sha256, processType }) => {
    const path = pathWithin(directoryOf(file.path), name);
    if (path === file.path) throw invalidManifest(`${file.path} lists itself.`);
    if (paths.has(path)) throw invalidManifest(`${file.path} lists ${name} twice.`);
    paths.add(path);
    const feed = processType ?? manifest.processType;
    return { name, path, feed, size: size ?? null, declared: recordCount, sha256: sha256 ?? null };
  });
  const feedNames = new Set(files.length > 0 ? files.map(({ feed }) => feed) : [manifest.processType]);
  return { files, feeds: [...feedNames].map((name) => feedFor(settings, site, name, file.path)) };
}

/** A bad manifest still gives contents, with a refusal, so that it gets a receipt like any other failure. */
export async function contentsOfManifest(
  settings: Settings,
  site: Site,
  file: StoredFile,
): Promise<Contents | "being-written" | "no-manifest"> {
  const bytes = await buffer(site.storage.read(file, { start: 0, end: Math.min(file.size, maxManifestBytes + 1) }));
  const parsed = parseManifest(bytes, file.path);
  if (parsed.kind === "foreign") return "no-manifest";
  if (parsed.kind === "incomplete" && Math.abs(Date.now() - file.modifiedAt) < manifestPatience) return "being-written";

  const { processType = "unknown" } = parsed.kind === "manifest" ? parsed.manifest : parsed;
  const empty = { processType: shortened(processType, 200), manifest: file, declared: null, feeds: [], files: [] };
  if (parsed.kind !== "manifest") return { ...empty, refusal: parsed.problem };
  try {
    return { ...empty, declared: parsed.manifest.totalRecordCount, ...listedIn(parsed.manifest, file, settings, site) };
  } catch (error) {
    if (!(error instanceof LadingError)) throw error;
    return { ...empty, refusal: error };
  }
}

/** For files that a person or a pickup has chosen, with no manifest and so no counts. */
export function contentsOfFiles(feed: Feed, chosen: StoredFile[]): Contents {
  if (chosen.length > maxFilesPerDelivery) {
    const finding = `A delivery may have ${formatCount(maxFilesPerDelivery)} files, and this has ${formatCount(chosen.length)}.`;
    throw new LadingError("limit-exceeded", finding, "Choose fewer at a time.");
  }
  const unlisted = { feed: feed.name, size: null, declared: null, sha256: null };
  const files = chosen.map((file) => ({ ...unlisted, name: file.path, path: file.path, chosen: file }));
  return { processType: feed.name, manifest: null, declared: null, feeds: [feed], files };
}

export async function statAll(site: Site, paths: string[]): Promise<StoredFile[]> {
  const files = [];
  for (const path of new Set(paths)) {
    const file = await site.storage.stat(path);
    if (!file)
      throw new LadingError("file-missing", `There is no file ${path} in ${Object.values(site.origin).join()}.`);
    files.push(file);
  }
  return files;
}
