import { existsSync, mkdirSync, readdirSync, realpathSync } from "node:fs";
import { totalmem } from "node:os";
import { dirname, join, resolve } from "node:path";
import { freePort, loopback } from "./ports.js";
import { Cluster, superuser } from "./postgres-cluster.js";
import { findProgram } from "./programs.js";
import { startServerProcess, stopLeftoverServer } from "./server-process.js";

export interface PostgresOptions {
  /** Holds the server's state. Starting again in the same folder finds the same data and password. */
  folder: string;
  port?: number;
  /** Entries of postgresql.conf, which override ours. */
  settings?: Record<string, string | number>;
}

export interface PostgresServer {
  url: string;
  port: number;
  stop(): Promise<void>;
  /** Stops without a checkpoint, as a crash would: the next start recovers, and empties unlogged tables. */
  stopImmediately(): Promise<void>;
}

const sharedBuffersMb = Math.min(1024, Math.floor(totalmem() / 2 ** 20 / 16));

const defaultSettings = {
  listen_addresses: loopback,
  unix_socket_directories: "",
  // Room to sort and hash a large delivery in memory, and no checkpoint in the middle of publishing it.
  shared_buffers: `${sharedBuffersMb}MB`,
  work_mem: "64MB",
  maintenance_work_mem: "256MB",
  max_wal_size: "4GB",
  checkpoint_timeout: "15min",
  random_page_cost: 1.1,
  // The details of an error quote the record that caused it.
  log_error_verbosity: "terse",
};

/** Starts a Postgres of our own on loopback. Durability is left on, so that what survives a crash is real. */
export async function startPostgres(options: PostgresOptions): Promise<PostgresServer> {
  const folder = resolve(options.folder);
  const cluster = new Cluster(join(folder, "cluster"), await findBinFolder());
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  await stopLeftoverServer(folder);
  await cluster.createIfMissing();

  const port = options.port ?? (await freePort());
  const settings = Object.entries({ ...defaultSettings, ...options.settings, port });
  const args = settings.flatMap(([name, value]) => ["-c", `${name}=${value}`]);
  const server = await startServerProcess({
    name: "Postgres",
    folder,
    spawn: (log) => cluster.spawnServer(args, log),
    isReady: (pid) => cluster.isServedBy(pid),
  });
  return {
    url: `postgres://${superuser}:${cluster.password}@${loopback}:${port}/postgres`,
    port,
    stop: () => server.stop(),
    stopImmediately: () => server.stop("SIGQUIT"),
  };
}

async function findBinFolder(): Promise<string> {
  const postgres = await findProgram({
    name: "postgres",
    condaPackage: "postgresql",
    folders: [
      ...binFoldersIn("/usr/lib/postgresql", /^\d+$/),
      ...binFoldersIn("/usr", /^pgsql-\d+$/),
      ...binFoldersIn("/opt/homebrew/opt", /^postgresql/),
      ...binFoldersIn("/usr/local/opt", /^postgresql/),
      "/Applications/Postgres.app/Contents/Versions/latest/bin",
      "/usr/local/pgsql/bin",
    ],
    howToInstall:
      "Install Postgres 15 or newer: `sudo apt-get install postgresql` on Debian and Ubuntu, " +
      "`sudo dnf install postgresql-server` on Fedora, `brew install postgresql@18` on macOS.",
  });
  return dirname(realpathSync(postgres));
}

/** Package managers keep a folder for each major version. The newest comes first. */
function binFoldersIn(parent: string, version: RegExp): string[] {
  return (existsSync(parent) ? readdirSync(parent) : [])
    .filter((name) => version.test(name))
    .sort((a, b) => b.localeCompare(a, "en", { numeric: true }))
    .map((name) => join(parent, name, "bin"));
}
