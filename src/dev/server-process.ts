import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { LadingError } from "../domain/errors.js";
import { isRunning, markOf, type ProcessMark } from "./process-mark.js";
import { readStateFile, writeStateFile } from "./state-file.js";

export interface ServerLaunch {
  name: string;
  /** Takes the server's log and the note of which process it is. */
  folder: string;
  /** Starts the process, detached so that Ctrl-C reaches it only after its clients have finished. */
  spawn(logDescriptor: number): ChildProcess;
  isReady(pid: number, log: string): boolean | Promise<boolean>;
}

export interface ServerProcess {
  /** Resolves once the process has gone. Postgres and Temporal both shut down cleanly on the default, SIGINT. */
  stop(signal?: NodeJS.Signals): Promise<void>;
}

/** Long enough for Postgres to recover from a crash in the middle of a large delivery. */
const startTimeoutMs = 300_000;
const stopTimeoutMs = 60_000;
const pollMs = 20;

/** Starts a server that cannot outlive this process, and waits until it is ready. */
export async function startServerProcess(launch: ServerLaunch): Promise<ServerProcess> {
  const logFile = join(launch.folder, "server.log");
  const logDescriptor = openSync(logFile, "w", 0o600);
  const child = launch.spawn(logDescriptor);
  closeSync(logDescriptor);
  await once(child, "spawn");

  const mark = markOf(child.pid!);
  stopWhenOrphaned(child);
  writeStateFile(markFile(launch.folder), mark);

  const deadline = Date.now() + startTimeoutMs;
  const readLog = (): string => readFileSync(logFile, "utf8");
  while (!(await launch.isReady(mark.pid, readLog()))) {
    if (!isRunning(mark) || Date.now() > deadline) {
      await stopProcess(mark, "SIGINT");
      const lastLines = readLog().trim().split("\n").slice(-5).join("\n");
      throw new LadingError(
        "unreachable",
        `${launch.name} did not start. Its log ends with "${lastLines}".`,
        `Mend that and start again, or remove ${launch.folder} to begin without its data.`,
      );
    }
    await sleep(pollMs);
  }
  return { stop: (signal = "SIGINT") => stopProcess(mark, signal) };
}

/** Ends the server of an earlier start in this folder, which after a crash may still be running or shutting down. */
export async function stopLeftoverServer(folder: string): Promise<void> {
  const mark = readStateFile<ProcessMark>(markFile(folder));
  if (mark) await stopProcess(mark, "SIGINT");
}

/** The caller's environment, less whatever names or configures another Postgres or Temporal. */
export function withoutServerSettings(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !/^(DATABASE_URL$|PG|TEMPORAL_)/.test(name)));
}

function markFile(folder: string): string {
  return join(folder, "process.json");
}

/** No exit handler runs after kill -9, but the system still closes our end of the pipe on which this shell waits. */
export function stopWhenOrphaned(server: ChildProcess): void {
  const watchdog = spawn("/bin/sh", ["-c", `read _; kill -INT ${server.pid}`], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  server.once("exit", () => watchdog.kill("SIGKILL"));
}

async function stopProcess(mark: ProcessMark, signal: NodeJS.Signals): Promise<void> {
  const deadline = Date.now() + stopTimeoutMs;
  signalIfRunning(mark, signal);
  while (isRunning(mark)) {
    if (Date.now() > deadline) signalIfRunning(mark, "SIGKILL");
    await sleep(pollMs);
  }
}

function signalIfRunning(mark: ProcessMark, signal: NodeJS.Signals): void {
  try {
    if (isRunning(mark)) process.kill(mark.pid, signal);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ESRCH") throw error;
  }
}
