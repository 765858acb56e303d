import type { Feed } from "../domain/feed.js";
import { maxFilesPerDelivery } from "../domain/manifest.js";
import type { Skipped } from "../domain/pickup-run.js";
import type { StoredFile } from "../domain/stored-file.js";
import { inTraceableOrder } from "../domain/traceable-names.js";

export interface Listings {
  /** The matches before the wait for `stableFor`, and after it. */
  before: StoredFile[];
  now: StoredFile[];
  /** The paths that another delivery has. */
  taken: ReadonlySet<string>;
}

export interface Choice {
  /** In the order of the delivery, where the last record for a key wins. */
  chosen: StoredFile[];
  skipped: Skipped[];
}

export function choose({ action }: Pick<Feed, "action">, { before, now, taken }: Listings): Choice {
  const earlier = new Map(before.map(({ path, version }) => [path, version]));
  const isReady = ({ path, version }: StoredFile): boolean => !taken.has(path) && earlier.get(path) === version;
  const ready = new Map(now.filter(isReady).map((file) => [file.path, file]));
  const inOrder = inTraceableOrder([...ready.keys()]);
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
