import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { LadingError } from "../domain/errors.js";
import { freePort } from "./ports.js";
import { startPostgres } from "./postgres.js";
import { isRunning, markOf, type ProcessMark } from "./process-mark.js";
import { stopLeftoverServer } from "./server-process.js";
import {
  lastPorts,
  noteRunning,
  noteStopped,
  type StackAddresses,
  type StackPorts,
  stateFolder,
} from "./stack-file.js";
import { readStateFile, writeStateFile } from "./state-file.js";
import { startTemporal } from "./temporal.js";

export interface Stack extends StackAddresses {
  stop(): Promise<void>;
}

/** Starts Postgres and Temporal with their state in `<folder>/.lading`, where other commands then find them. */
export async function startStack(folder: string): Promise<Stack> {
  const state = stateFolder(folder);
  mkdirSync(state, { recursive: true });
  writeFileSync(join(state, ".gitignore"), "*\n");

  const release = claim(state);
  const servers: { stop(): Promise<void> }[] = [];
  const stopServers = async (): Promise<void> => {
    await Promise.all(servers.map((server) => server.stop()));
    release();
  };

  try {
    const folders = { postgres: join(state, "postgres"), temporal: join(state, "temporal") };
    // Leftovers would still hold the ports that we want back.
    await Promise.all(Object.values(folders).map(stopLeftoverServer));
    const ports = await choosePorts(lastPorts(folder));

    const postgres = await startPostgres({ folder: folders.postgres, port: ports.postgres });
    servers.push(postgres);
    const temporal = await startTemporal({ folder: folders.temporal, port: ports.temporal, uiPort: ports.ui });
    servers.push(temporal);

    const addresses = { databaseUrl: postgres.url, temporalAddress: temporal.address, uiUrl: temporal.uiUrl };
    noteRunning(folder, ports, addresses);
    return {
      ...addresses,
      stop() {
        if (existsSync(state)) noteStopped(folder, ports);
        return stopServers();
      },
    };
  } catch (error) {
    await stopServers();
    throw error;
  }
}

/** The same ports as last time where possible, so that links to the Web UI keep working. */
async function choosePorts(last: StackPorts | undefined): Promise<StackPorts> {
  return {
    postgres: await freePort(last?.postgres),
    temporal: await freePort(last?.temporal),
    ui: await freePort(last?.ui),
  };
}

/**
 * Makes this process the only user of the state, and returns the way to give it up. Each contender writes its claim
 * before it looks for others, so two can never both go on. The claim of a process that has died counts for nothing.
 */
function claim(state: string): () => void {
  const ownClaim = join(state, `${randomUUID()}.claim`);
  const release = (): void => rmSync(ownClaim, { force: true });
  writeStateFile(ownClaim, markOf(process.pid));

  const claims = readdirSync(state).filter((name) => name.endsWith(".claim"));
  for (const other of claims.map((name) => join(state, name)).filter((path) => path !== ownClaim)) {
    const owner = readStateFile<ProcessMark>(other);
    if (owner && isRunning(owner)) {
      release();
      throw new LadingError(
        "usage",
        `Another \`lading dev\` is already running in ${dirname(state)}, as process ${owner.pid}.`,
        "Use that one, or stop it with Ctrl-C and start again.",
      );
    }
    rmSync(other, { force: true });
  }
  return release;
}
