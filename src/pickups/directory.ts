import type { DateTime } from "luxon";
import { LadingError } from "../domain/errors.js";
import { isInside, pathWithin } from "../domain/paths.js";
import type { Location, Pickup } from "../domain/settings.js";

const dateFormats: Record<string, string> = { date: "yyyy-MM-dd", year: "yyyy", month: "MM" };
const rootMark = /^([A-Za-z]:)?[/\\]+/;

/** The directory of one run, as a path within the source. */
export function directoryOfRun(
  pickup: Pickup,
  location: Location,
  date: DateTime,
  params: Record<string, string>,
): string {
  const filledIn = relativeTo(location, pickup.directory).replace(
    /\$\{(system|param)\.([\w-]+)(?::([^}]+))?\}/g,
    (_, kind: string, name: string, format: string | undefined) =>
      kind === "system" ? date.toFormat(format ?? dateFormats[name]!) : parameter(pickup, params, name),
  );
  return pathWithin("", filledIn);
}

/** An absolute directory begins with the source's own path, or else its `/` stands for the source. */
function relativeTo(location: Location, directory: string): string {
  if (!rootMark.test(directory)) return directory;
  const fromTop = (path: string): string => pathWithin("", path.replace(rootMark, ""));
  const ownPath = "path" in location ? location.path : `/${location.prefix}`;
  const [root, path] = [rootMark.test(ownPath) ? fromTop(ownPath) : "", fromTop(directory)];
  return root !== "" && isInside(root, path) ? path.slice(root.length + 1) : path;
}

function parameter(pickup: Pickup, params: Record<string, string>, name: string): string {
  const value = Object.hasOwn(params, name) ? params[name] : undefined;
  if (!value) {
    const finding = `The directory of pickup ${pickup.name} needs a value for \${param.${name}}.`;
    throw new LadingError("usage", finding, `Give it with: --param ${name}=VALUE`);
  }
  if (rootMark.test(value) || value.split(/[/\\]/).includes("..")) {
    const finding = `The parameter ${name} leads out of the directory of pickup ${pickup.name}.`;
    throw new LadingError("unsafe-path", finding, "Give a value with no .. and no leading slash.");
  }
  return value;
}
