import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestProject } from "vitest/node";
import { startPostgres } from "../../src/dev/postgres.js";
import { withoutServerSettings } from "../../src/dev/server-process.js";
import { startTemporal } from "../../src/dev/temporal.js";

declare module "vitest" {
  export interface ProvidedContext {
    /** A superuser's URL. Tests keep their tables in a `freshDatabase()`. */
    postgresUrl: string;
    temporalAddress: string;
    temporalUiUrl: string;
  }
}

/** This server never has to survive a crash. Tests of crashes start their own. */
const throwaway = { fsync: "off", full_page_writes: "off", shared_buffers: "256MB", max_connections: 200 };

/** The global setup: one Postgres and one Temporal for the whole run, which tests find with `inject`. */
export default async function startServers(project: TestProject): Promise<() => Promise<void>> {
  forgetCallersServers();
  const folder = await mkdtemp(join(tmpdir(), "lading-servers-"));
  const [postgres, temporal] = await Promise.all([
    startPostgres({ folder: join(folder, "postgres"), settings: throwaway }),
    startTemporal({ folder: join(folder, "temporal") }),
  ]);
  project.provide("postgresUrl", postgres.url);
  project.provide("temporalAddress", temporal.address);
  project.provide("temporalUiUrl", temporal.uiUrl);

  return async () => {
    await Promise.all([postgres.stopImmediately(), temporal.stop()]);
    await rm(folder, { recursive: true, force: true });
  };
}

/** Tests and the commands they run inherit this environment, and must never reach a database that someone cares for. */
function forgetCallersServers(): void {
  const kept = withoutServerSettings(process.env);
  for (const name of Object.keys(process.env)) if (!(name in kept)) delete process.env[name];
}
