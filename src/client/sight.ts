import pLimit from "p-limit";
import type { Delivery, ListedFile, Sighting } from "../domain/delivery.js";
import { directoryOf, tokenSuffixes } from "../domain/paths.js";
import type { StoredFile } from "../domain/stored-file.js";
import { unusedTokens } from "../postgres/tokens.js";
import type { Services } from "./services.js";
import type { Site } from "./sites.js";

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
