import type { z } from "zod";
import { isToken, tokenSuffixes } from "../domain/paths.js";
import type { Source } from "../domain/settings.js";
import { checkLocation, locationShape, withLocation } from "./location.js";
import { folderOfItsOwn } from "./path-values.js";
import { section } from "./shapes.js";
import { checkedText, duration, names, oneOf, text } from "./values.js";

const renameSuffix = checkedText(
  `a suffix such as .loaded, with no slash, and not a token's ${tokenSuffixes.join(" or ")}`,
  (suffix) => /^[^/\\]+$/.test(suffix) && !isToken(suffix),
);

export const sourceDefinition = section(
  {
    ...locationShape,
    manifests: text.prefault("**/*.xml").describe("A glob for the manifests, relative to the source."),
    feeds: names.optional().describe("The only feeds that this source may deliver. Unset, it may deliver all."),
    pollEvery: duration(1).prefault("5s").describe("How often the listener lists the source."),
    afterPickup: oneOf(["keep", "delete", "rename", "archive"])
      .prefault("archive")
      .describe("What happens to a delivery's files once it is published."),
    archive: folderOfItsOwn.prefault("./archive").describe("Where archived files go, relative to the source."),
    renameSuffix: renameSuffix.prefault(".loaded").describe("What afterPickup: rename adds to a file's name."),
  },
  checkLocation,
);

export function toSource(name: string, values: z.output<typeof sourceDefinition>, folder: string): Source {
  return { name, ...withLocation(values, folder) };
}
