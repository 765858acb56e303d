import { homedir } from "node:os";
import { resolve } from "node:path";
import type { z } from "zod";
import { pathWithin } from "../domain/paths.js";
import { scalar } from "./shapes.js";
import { attempt, checkedText } from "./values.js";

/** The absolute form of a local path, written in a settings file that lies in `folder`. */
export function localPath(path: string, folder: string): string {
  return /^~([/\\]|$)/.test(path) ? resolve(homedir(), `.${path.slice(1)}`) : resolve(folder, path);
}

/** A key given in place of its path is refused here, or a later "no such file" would print it. */
export const keyFile = scalar({
  expected: "the path of a key file, not the key itself",
  read: (path) => (path === "" || /\n|-----BEGIN/.test(path) ? undefined : path),
  secret: true,
});

function sourcePath(expected: string, fits: (path: string) => boolean): z.ZodType<string> {
  return scalar({
    expected,
    read: (text) => {
      const path = attempt(() => pathWithin("", text));
      return path !== undefined && fits(path) ? path : undefined;
    },
  });
}

export const pathInSource = sourcePath("a relative path inside the source", () => true);

/** For a folder that is never scanned, and so cannot be the whole source. */
export const folderOfItsOwn = sourcePath("a relative path to a folder inside the source", (path) => path !== "");

export const transferTarget = sourcePath(
  "a relative path to a file inside the source, with no parameter but ${sourceName}",
  (path) => path !== "" && !/\$\{(?!sourceName\})/.test(path),
);

const pickupParameter = /\$\{(system\.(date(:[^}]+)?|year|month)|param\.[\w-]+)\}/g;

/** Stays as written, since its parameters and its absolute form are settled by each run. */
export const pickupDirectory = checkedText(
  "a folder inside the source, with no parameters but ${system.date}, ${system.date:PATTERN}, ${system.year}, " +
    "${system.month} and ${param.NAME}",
  (directory) => {
    const sample = directory.replace(pickupParameter, "x").replace(/^([A-Za-z]:)?[/\\]+/, "");
    return !pathWithin("", sample).includes("${");
  },
);
