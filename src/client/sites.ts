import { realpath } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import type { Origin } from "../domain/delivery.js";
import { LadingError } from "../domain/errors.js";
import { isIgnored, pathWithin } from "../domain/paths.js";
import type { Source } from "../domain/settings.js";
import { describeLocation, type Storage } from "../storage/index.js";
import type { Services } from "./services.js";

/** An origin, opened. */
export interface Site {
  origin: Origin;
  storage: Storage;
  /** Undefined for a folder that is no source. */
  source?: Source;
}

export async function openSite(services: Services, origin: Origin): Promise<Site> {
  if ("folder" in origin)
    return { origin, storage: await services.storages.get({ kind: "folder", path: origin.folder }) };
  const { sources } = await services.settings();
  const source = sources.get(origin.source);
  if (!source) {
    const known = [...sources.keys()].join(", ") || "none";
    const nextStep = "Workers, listeners and commands on one task queue must share their lading.yaml.";
    throw new LadingError("settings", `There is no source ${origin.source}; the settings have: ${known}.`, nextStep);
  }
  return { origin, source, storage: await services.storages.get(source.location) };
}

/** Follows links among the folders only, so that a link in the last place is still judged by its source. */
async function realLocation(file: string): Promise<string> {
  const folder = dirname(resolve(file));
  return join(await realpath(folder).catch(() => folder), basename(file));
}

function within(folder: string, file: string): string | undefined {
  const path = relative(folder, file);
  return path.split(sep)[0] === ".." || isAbsolute(path) ? undefined : path.split(sep).join("/");
}

async function pathInSource({ location }: Source, file: string): Promise<string | undefined> {
  if (location.kind === "folder") {
    return isUrl(file)
      ? undefined
      : within(await realpath(location.path).catch(() => location.path), await realLocation(file));
  }
  const root = describeLocation(location).replace(/\/?$/, "/");
  return file.startsWith(root) ? pathWithin("", file.slice(root.length)) : undefined;
}

const isUrl = (file: string): boolean => /^[a-z0-9]+:\/\//.test(file);

/** Finds the site of files that a person has named by path or URL, or by their paths within `sourceName`. */
export async function locate(
  services: Services,
  files: string[],
  sourceName?: string,
): Promise<{ site: Site; paths: string[] }> {
  if (sourceName !== undefined) {
    return { site: await openSite(services, { source: sourceName }), paths: files.map((file) => pathWithin("", file)) };
  }
  for (const source of (await services.settings()).sources.values()) {
    const paths = await Promise.all(files.map((file) => pathInSource(source, file)));
    if (paths.every((path) => path !== undefined && !isIgnored(source, path))) {
      return { site: await openSite(services, { source: source.name }), paths: paths as string[] };
    }
  }
  if (files.some(isUrl)) {
    throw new LadingError("usage", "That URL lies in none of the sources.", "Use --source NAME and a path within it.");
  }
  const locations = await Promise.all(files.map(realLocation));
  let folder = dirname(locations[0]!);
  while (locations.some((file) => within(folder, file) === undefined) && folder !== dirname(folder))
    folder = dirname(folder);
  return { site: await openSite(services, { folder }), paths: locations.map((file) => within(folder, file)!) };
}
