import type { DateTime } from "luxon";
import { RE2JS } from "re2js";
import { baseNameOf } from "../domain/paths.js";
import type { Pickup } from "../domain/settings.js";
import type { StoredFile } from "../domain/stored-file.js";
import { modifiedBetween } from "./dates.js";

const wildcards: Record<string, string> = { "*": ".*", "?": "." };

/** Senders choose the names, so wildcards too go through RE2, whose time is linear in a name's length. */
function nameFilter({ regex, pattern }: Pickup): (name: string) => boolean {
  const expression = regex ?? pattern?.replace(/[*?]|[^*?]+/g, (part) => wildcards[part] ?? RE2JS.quote(part));
  if (expression === undefined) return () => true;
  const compiled = RE2JS.compile(expression, RE2JS.DOTALL);
  return (name) => compiled.matches(name);
}

/** Whether a file has the name, the time and the size that a pickup asks for on this date. */
export function fileFilter(pickup: Pickup, date: DateTime): (file: StoredFile) => boolean {
  const hasName = nameFilter(pickup);
  const [first, last] = modifiedBetween(pickup, date);
  const { exactly, atLeast = exactly ?? 0, atMost = exactly ?? Infinity } = pickup.size ?? {};
  return ({ path, modifiedAt, size }) =>
    size >= atLeast && size <= atMost && modifiedAt >= first && modifiedAt < last + 1 && hasName(baseNameOf(path));
}
