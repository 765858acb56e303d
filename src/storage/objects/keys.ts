import { leavesSource } from "../../domain/paths.js";
import type { StoredFile } from "../../domain/stored-file.js";
import type { Pinned, StoredObject } from "./object-store.js";

/** Between the paths and versions of a source, and the keys and ETags under its prefix. */
export class Keys {
  private readonly prefix: string;

  constructor(prefix: string) {
    const trimmed = prefix.replace(/^\/|\/$/g, "");
    this.prefix = trimmed === "" ? "" : `${trimmed}/`;
  }

  keyOf(path: string): string {
    if (!isPath(path)) throw leavesSource(path);
    return this.prefix + path;
  }

  prefixOf(directory: string): string {
    return directory === "" ? this.prefix : `${this.keyOf(directory)}/`;
  }

  /** Undefined for a key that no path names, such as the folder marker `a/`, or `a//b` and `a/../b`. */
  pathOf(key: string): string | undefined {
    const path = key.slice(this.prefix.length);
    return isPath(path) ? path : undefined;
  }

  pin({ path, size, version }: StoredFile): Pinned {
    return { key: this.keyOf(path), size, etag: `"${version.slice(version.indexOf("-") + 1)}"` };
  }
}

function isPath(text: string): boolean {
  return !/(^|\/)\.{0,2}(\/|$)|\\/.test(text);
}

/** Listings may give milliseconds and bare ETags, where headers give whole seconds and quoted ones. */
export function storedFile(path: string, object: Pick<StoredObject, "size" | "modifiedAt" | "etag">): StoredFile {
  const seconds = Math.floor(object.modifiedAt.getTime() / 1000);
  const version = `${seconds}-${object.etag.replaceAll('"', "")}`;
  return { path, size: object.size, modifiedAt: seconds * 1000, version };
}
