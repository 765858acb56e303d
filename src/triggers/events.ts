import { setTimeout } from "node:timers/promises";
import type { Services } from "../client/services.js";
import { findAll } from "../client/sight.js";
import { openSource } from "../client/source-files.js";
import { LadingError } from "../domain/errors.js";
import { pathWithin } from "../domain/paths.js";
import type { Source } from "../domain/settings.js";
import { Keys } from "../storage/objects/keys.js";
import { announce } from "./arrivals.js";
import { writesIn, type Written } from "./event-shapes.js";

/** Together they outlast the time after which a manifest that ends early is taken to be cut off. */
const pausesBetweenLooks = [250, 500, 1_000, 2_000, 4_000, 5_000, 5_000, 5_000];

/**
 * Starts or signals the deliveries that an S3 event notification or an Event Grid event concerns. An event only says
 * where to look, so a repeated, late or false one does no harm. If this fails, have the event delivered again.
 */
export async function announceEvent(services: Services, event: unknown): Promise<void> {
  const writes = writesIn(event);
  const announcements = [...(await services.settings()).sources.values()].map(async (source) => {
    const paths = writes.flatMap((written) => pathIn(source, written) ?? []);
    if (paths.length > 0) await announcePaths(services, source.name, paths);
  });
  // A source that is down fails the call only once the others are served.
  await Promise.allSettled(announcements);
  await Promise.all(announcements);
}

function pathIn({ location }: Source, written: Written): string | undefined {
  const isInBucket = location.kind === "s3" && written.kind === "s3" && location.bucket === written.bucket;
  const isInContainer =
    location.kind === "azure" &&
    written.kind === "azure" &&
    location.container === written.container &&
    location.account === (written.account ?? location.account);
  if (!isInBucket && !isInContainer) return undefined;
  const keys = new Keys(location.prefix);
  return written.key.startsWith(keys.prefixOf("")) ? keys.pathOf(written.key) : undefined;
}

/**
 * Announces whatever now lies at these paths of a source. No further event may come for a manifest that ends early, so
 * this stays until it is whole or refused.
 */
export async function announcePaths(services: Services, sourceName: string, paths: string[]): Promise<void> {
  const site = await openSource(services, sourceName);
  const look = async (wanted: string[]): Promise<string[]> => {
    const found = await findAll(site, wanted);
    const files = wanted.flatMap((path) => found.get(path) ?? []);
    return (await announce(services, site, files)).map(({ path }) => path);
  };

  let unfinished = await look([...new Set(paths.map((path) => pathWithin("", path)))]);
  for (const pause of pausesBetweenLooks) {
    if (unfinished.length === 0) return;
    await setTimeout(pause);
    unfinished = await look(unfinished);
  }
  if (unfinished.length === 0) return;
  const finding = `${unfinished[0]} in source ${sourceName} cannot be read as a whole manifest yet.`;
  throw new LadingError("not-ready", finding, "Have the event delivered again.");
}
