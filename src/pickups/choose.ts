import type { Feed } from "../domain/feed.js";
import { maxFilesPerDelivery } from "../domain/manifest.js";
import type { Skipped } from "../domain/pickup-run.js";
import type { StoredFile } from "../domain/stored-file.js";
import { inTraceableOrder, parseTraceableName } from "../domain/traceable-names.js";

export interface Listings {
  /** The matches before the wait for `stableFor`, and after it. */
  before: StoredFile[];
  now: StoredFile[];
  /** The paths that another delivery has. */
  taken: ReadonlySet<string>;
  /** The chunks of traceable files that earlier runs have taken, which may have left the source since. */
  earlierChunks?: ReadonlySet<string>;
}

export interface Choice {
  /** In the order of the delivery, where the last record for a key wins. */
  chosen: StoredFile[];
  skipped: Skipped[];
}

/** Other names keep their order, which may be a list's. */
function inLoadOrder(paths: string[], earlierChunks?: ReadonlySet<string>): string[] {
  const others = paths.filter((path) => !parseTraceableName(path));
  return [...others, ...inTraceableOrder(paths.filter(parseTraceableName), earlierChunks)];
}

export function choose({ action }: Pick<Feed, "action">, listings: Listings): Choice {
  const { before, now, taken, earlierChunks } = listings;
  const earlier = new Map(before.map(({ path, version }) => [path, version]));
  const isReady = ({ path, version }: StoredFile): boolean => !taken.has(path) && earlier.get(path) === version;
  const ready = new Map(now.filter(isReady).map((file) => [file.path, file]));
  const inOrder = inLoadOrder([...ready.keys()], earlierChunks);
  // A replace removes whatever its files lack, so too many of them are refused and never shared among runs.
  const deferred = action === "replace" ? [] : inOrder.splice(maxFilesPerDelivery);

  const notReady = new Set([...now, ...before].map(({ path }) => path).filter((path) => !ready.has(path)));
  return {
    chosen: inOrder.map((path) => ready.get(path)!),
    skipped: [
      ...[...notReady].map((name): Skipped => ({ name, reason: taken.has(name) ? "duplicate" : "unstable" })),
      ...deferred.map((name): Skipped => ({ name, reason: "deferred" })),
    ],
  };
}
