import { spawn } from "node:child_process";
import { mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type ServerLaunch, type ServerProcess, startServerProcess } from "../../../src/dev/server-process.js";
import type { Location } from "../../../src/domain/settings.js";

export type ServerOf<Kind> = StorageServer<Extract<Location, { kind: Kind }>>;

export interface TestSource<Place extends Location = Location> {
  location: Place;
  /** The same place, as the keys of a source in `lading.yaml`. */
  settings: { url: string } & Record<string, string>;
  /** What a child process needs in its environment to reach it. */
  env: Record<string, string>;
}

export interface StorageServer<Place extends Location = Location> {
  /** An empty source that no other test has. */
  freshSource(): Promise<TestSource<Place>>;
  /** An outage: open connections are cut and new ones refused. */
  stop(): Promise<void>;
  /** Ends the outage, on the same port and with the same data. */
  start(): Promise<void>;
  /** Stops for good and removes the data. */
  close(): Promise<void>;
}

interface Launch extends Omit<ServerLaunch, "spawn"> {
  command: [program: string, ...args: string[]];
  env?: Record<string, string>;
  halt(server: ServerProcess, pid: number): Promise<void>;
}

export async function serverFolder(name: string): Promise<string> {
  return realpath(await mkdtemp(join(tmpdir(), `lading-${name}-`)));
}

export async function launch(server: Launch): Promise<Omit<StorageServer, "freshSource">> {
  const [program, ...args] = server.command;
  let running: ServerProcess | undefined;
  let pid = 0;

  const start = async (): Promise<void> => {
    running ??= await startServerProcess({
      ...server,
      spawn(log) {
        const env = { PATH: process.env.PATH, HOME: server.folder, ...server.env };
        const child = spawn(program, args, { cwd: server.folder, env, stdio: ["ignore", log, log] });
        pid = child.pid!;
        return child;
      },
    });
  };
  const stop = async (): Promise<void> => {
    if (running) await server.halt(running, pid);
    running = undefined;
  };
  const close = async (): Promise<void> => {
    await stop();
    await rm(server.folder, { recursive: true, force: true });
  };

  await start();
  return { start, stop, close };
}
