import picomatch from "picomatch";
import { isToken } from "../domain/paths.js";
import type { Source } from "../domain/settings.js";
import type { Services } from "./services.js";
import { openSite, type Site } from "./sites.js";

export type SourceSite = Required<Site>;

export async function openSource(services: Services, name: string): Promise<SourceSite> {
  return (await openSite(services, { source: name })) as SourceSite;
}

export function manifestFilter(source: Source): (path: string) => boolean {
  const matches = picomatch(source.manifests, { nocase: true });
  return (path) => matches(path) && !isToken(path);
}
