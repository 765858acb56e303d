import { LadingError } from "./errors.js";
import type { Source } from "./settings.js";

/** A path within a source has `/` between its parts and no `.`, `..` or leading `/`. The source itself is "". */
export function pathWithin(directory: string, name: string): string {
  const parts = directory === "" ? [] : directory.split("/");
  if (/^([/\\]|[A-Za-z]:[/\\])/.test(name) || name.includes("\0")) throw leavesSource(name);
  for (const part of name.split(/[/\\]/)) {
    if (part === "..") {
      if (parts.pop() === undefined) throw leavesSource(name);
    } else if (part !== "" && part !== ".") {
      parts.push(part);
    }
  }
  return parts.join("/");
}

export function leavesSource(name: string): LadingError {
  return new LadingError("unsafe-path", `${name} leads out of the source.`, "Name a file that lies inside it.");
}

export function directoryOf(path: string): string {
  return path.slice(0, Math.max(path.lastIndexOf("/"), 0));
}

export function baseNameOf(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

export function isInside(directory: string, path: string): boolean {
  return directory === "" || path === directory || path.startsWith(`${directory}/`);
}

/** Upload tools write under such names and rename when they finish. */
export function isPartialUpload(path: string): boolean {
  return /(^|\/)\.|\.(filepart|part|partial|tmp)$/i.test(path);
}

/** Half-written uploads, and what Lading itself has put away. */
export function isIgnored(source: Source, path: string): boolean {
  const isRenamed = source.afterPickup === "rename" && path.endsWith(source.renameSuffix);
  return isPartialUpload(path) || isInside(source.archive, path) || isRenamed;
}

export const tokenSuffixes = [".tok", ".done"] as const;

export function isToken(path: string): boolean {
  return tokenSuffixes.some((suffix) => path.endsWith(suffix));
}

export function withoutTokenSuffix(path: string): string {
  return isToken(path) ? path.slice(0, path.lastIndexOf(".")) : path;
}
