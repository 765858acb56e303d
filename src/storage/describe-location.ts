import { posix } from "node:path";
import type { Location } from "../domain/settings.js";

/** The location as a path or a URL that is safe to show: it holds no secret. */
export function describeLocation(location: Location): string {
  switch (location.kind) {
    case "folder":
      return location.path;
    case "s3":
      return url(`s3://${location.bucket}`, location.prefix);
    case "azure":
      return url(`abfss://${location.container}@${location.account}.dfs.core.windows.net`, location.prefix);
    case "sftp": {
      const host = location.host.includes(":") ? `[${location.host}]` : location.host;
      const port = location.port === 22 ? "" : `:${location.port}`;
      const path = posix.isAbsolute(location.path) ? location.path : `~/${location.path}`;
      return url(`sftp://${location.user}@${host}${port}`, path);
    }
  }
}

function url(origin: string, path: string): string {
  return origin + posix.join("/", path).replace(/\/$/, "");
}
