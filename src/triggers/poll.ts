import type { Services } from "../client/services.js";
import { openSource } from "../client/source-files.js";
import { isIgnored } from "../domain/paths.js";
import type { Source } from "../domain/settings.js";
import type { StoredFile } from "../domain/stored-file.js";
import { announce } from "./arrivals.js";
import { pause, persistently } from "./repeat.js";

const longestRest = 2_000;

/**
 * Lists a source every `pollEvery`, and at once on a file event, and announces what differs from the last listing.
 * That listing only saves work: after a restart everything is announced again, with no effect.
 */
export async function pollSource(services: Services, source: Source, signal: AbortSignal): Promise<void> {
  const site = await openSource(services, source.name);
  const skip = (directory: string): boolean => isIgnored(source, directory);
  const attempt = persistently(services.log, { source: source.name });
  let announced = new Map<string, string>();
  let endPause = new AbortController();
  const wake = (): void => endPause.abort();
  const stopWatching = site.storage.watch?.(wake, { skip });
  signal.addEventListener("abort", wake);

  let listingTook = 0;
  const poll = async (): Promise<void> => {
    const startedAt = Date.now();
    const listing = new Map<string, string>();
    const changed: StoredFile[] = [];
    for await (const file of site.storage.list("", { recursive: true, skip })) {
      if (signal.aborted) return;
      listing.set(file.path, file.version);
      if (announced.get(file.path) !== file.version) changed.push(file);
    }
    listingTook = Date.now() - startedAt;
    for (const { path } of await announce(services, site, changed)) listing.delete(path);
    announced = listing;
  };

  while (!signal.aborted) {
    endPause = new AbortController();
    await attempt(poll);
    // Events come without end while files are written or archived. Resting keeps listing to a fifth of the time.
    await pause(Math.min(listingTook * 4, longestRest, source.pollEvery), signal);
    await pause(source.pollEvery, endPause.signal);
  }
  stopWatching?.();
}
