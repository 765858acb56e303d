import { isIgnored, isInside } from "../domain/paths.js";
import type { Settings } from "../domain/settings.js";
import { describeLocation } from "../storage/describe-location.js";
import type { Mistake } from "./mistakes.js";

/** A copy comes with a manifest, so a lake within a source would be loaded again, and then copied again. */
export function copyLoops({ feeds, sources }: Settings): Mistake[] {
  return [...feeds.values()].flatMap(({ name, copyTo }) =>
    [...sources.values()].flatMap((source) => {
      if (!copyTo || source.feeds?.includes(name) === false) return [];
      const [root, lake] = [describeLocation(source.location), describeLocation(copyTo.location)];
      if (!isInside(root, lake) || isIgnored(source, lake.slice(root.length + 1))) return [];
      const message = `It lies inside source ${source.name}, whose listener would load each copy again. Choose another place.`;
      return { path: ["feeds", name, "copyTo", "url"], message };
    }),
  );
}
