import pLimit from "p-limit";
import type { Delivery, ListedFile, Sighting } from "../domain/delivery.js";
import { directoryOf, tokenSuffixes } from "../domain/paths.js";
import { isSameSighting } from "../domain/readiness.js";
import type { StoredFile } from "../domain/stored-file.js";
import { loadDelivery } from "../postgres/deliveries.js";
import { loadFiles } from "../postgres/files.js";
import { unusedTokens } from "../postgres/tokens.js";
import type { Services } from "./services.js";
import { openSite, type Site } from "./sites.js";
import { signalWorkflow } from "./workflows.js";

/** Beyond this many paths, listing a remote directory takes fewer requests than asking for each. */
const listRemotelyFrom = 200;

export async function findAll({ storage, source }: Site, paths: string[]): Promise<Map<string, StoredFile>> {
  const found = new Map<string, StoredFile>();
  if (paths.length >= listRemotelyFrom && source && source.location.kind !== "folder") {
    for (const directory of new Set(paths.map(directoryOf))) {
      for await (const file of storage.list(directory, { recursive: false })) found.set(file.path, file);
    }
  } else {
    for (const file of await pLimit(16).map(paths, (path) => storage.stat(path))) if (file) found.set(file.path, file);
  }
  return found;
}

/** What the source holds now for each of the files. */
export async function sight(
  { db }: Services,
  site: Site,
  delivery: Delivery,
  files: ListedFile[],
): Promise<Sighting[]> {
  const tokenPaths = (file: ListedFile): string[] =>
    delivery.manifest ? tokenSuffixes.map((suffix) => file.path + suffix) : [];
  // Tokens first: the other way round, a file seen half-written could be paired with the token that came after.
  const tokens = await findAll(site, files.flatMap(tokenPaths));
  const found = await findAll(
    site,
    files.map((file) => file.path),
  );
  const tokensOf = (file: ListedFile): StoredFile[] => tokenPaths(file).flatMap((path) => tokens.get(path) ?? []);
  const unused = await unusedTokens(db, site.origin, files.flatMap(tokensOf));
  return files.map((file) => ({
    file: found.get(file.path) ?? null,
    tokens: tokensOf(file).filter((token) => unused.has(token)),
  }));
}

/** Stands in for the listener for one delivery: tells its workflow if anything that it waits for has changed. */
export async function signalArrivals(services: Services, id: string): Promise<void> {
  const delivery = await loadDelivery(services.db, id);
  const waiting = (await loadFiles(services.db, delivery)).filter((file) => file.state === "waiting");
  const sightings = await sight(services, await openSite(services, delivery.origin), delivery, waiting);
  const changed = waiting.find((file, at) => !isSameSighting(file.seen, sightings[at]!));
  if (changed) await signalWorkflow(services, delivery, "arrived", changed.path);
}
