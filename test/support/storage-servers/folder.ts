import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { serverFolder, type ServerOf } from "./server.js";

/** A folder in the shape of a server. Its outage is that of a mount: the folder is not there. */
export async function startFolder(): Promise<ServerOf<"folder">> {
  const folder = await serverFolder("folder");
  const [mounted, unmounted] = [join(folder, "mounted"), join(folder, "unmounted")];
  await mkdir(mounted);
  return {
    async freshSource() {
      const path = await mkdtemp(join(mounted, "source-"));
      return { location: { kind: "folder", path }, settings: { url: path }, env: {} };
    },
    stop: async () => (existsSync(mounted) ? rename(mounted, unmounted) : undefined),
    start: async () => (existsSync(unmounted) ? rename(unmounted, mounted) : undefined),
    close: () => rm(folder, { recursive: true, force: true }),
  };
}
