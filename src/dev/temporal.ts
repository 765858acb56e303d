import { spawn } from "node:child_process";
import { mkdirSync } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { freePort, loopback } from "./ports.js";
import { findProgram, runProgram } from "./programs.js";
import { startServerProcess, stopLeftoverServer, withoutServerSettings } from "./server-process.js";

export interface TemporalOptions {
  /** Holds the server's state. Starting again in the same folder finds the same workflows. */
  folder: string;
  port?: number;
  uiPort?: number;
  /** Dynamic config values, which override ours. */
  settings?: Record<string, unknown>;
}

export interface TemporalServer {
  address: string;
  uiUrl: string;
  port: number;
  uiPort: number;
  stop(): Promise<void>;
}

const defaultSettings = {
  // Each queue is read 20 times a second per shard, and this server has one shard. With these and the write-ahead log,
  // a workflow of seven empty activities takes 116 ms instead of 400.
  "history.transferProcessorMaxPollRPS": 2000,
  "history.timerProcessorMaxPollRPS": 2000,
  "history.visibilityProcessorMaxPollRPS": 2000,
  "system.enableActivityEagerExecution": true,
  // By default no timer fires in less than a second: five sleeps of 50 ms take 5 s, and with this 0.3 s.
  "history.timerProcessorMaxTimeShift": "20ms",
  // The limit of a Temporal that stores in Postgres, so that an ID that works here works there.
  "limit.maxIDLength": 255,
  "frontend.enableServerVersionCheck": false,
};

/** Starts Temporal's development server and its Web UI on loopback. */
export async function startTemporal(options: TemporalOptions): Promise<TemporalServer> {
  const program = await findTemporal();
  const folder = resolve(options.folder);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  await stopLeftoverServer(folder);

  const port = options.port ?? (await freePort());
  const uiPort = options.uiPort ?? (await freePort());
  const uiUrl = `http://${loopback}:${uiPort}`;
  const settings = Object.entries({ ...defaultSettings, ...options.settings });
  const args = [
    ...["server", "start-dev", "--disable-config-file", `--ip=${loopback}`, `--port=${port}`, `--ui-port=${uiPort}`],
    ...[`--db-filename=${join(folder, "temporal.db")}`, "--sqlite-pragma=journal_mode=WAL"],
    ...settings.map(([name, value]) => `--dynamic-config-value=${name}=${JSON.stringify(value)}`),
    ...(await withoutNews(program)),
  ];
  const env = withoutServerSettings(process.env);
  const server = await startServerProcess({
    name: "Temporal",
    folder,
    spawn: (log) => spawn(program, args, { detached: true, env, stdio: ["ignore", log, log] }),
    // It prints its addresses once it serves them.
    isReady: (_pid, log) => new RegExp(`UI: +http://\\S+:${uiPort}`).test(log),
  });
  return { address: `${loopback}:${port}`, uiUrl, port, uiPort, stop: () => server.stop() };
}

/** Newer Web UIs fetch a news feed unless told not to. Older servers refuse the flag. */
async function withoutNews(program: string): Promise<string[]> {
  const { stdout: help } = await runProgram(program, ["server", "start-dev", "--help"]);
  return ["--ui-disable-news-fetch"].filter((flag) => help.includes(flag));
}

function findTemporal(): Promise<string> {
  return findProgram({
    name: "temporal",
    condaPackage: "temporalio-cli",
    folders: [join(homedir(), ".temporalio", "bin"), "/opt/homebrew/bin", "/usr/local/bin"],
    download: downloadTemporal,
    howToInstall: "Install the Temporal CLI as https://docs.temporal.io/cli describes, and put it on PATH.",
  });
}

async function downloadTemporal(binFolder: string): Promise<void> {
  const arch = process.arch === "x64" ? "amd64" : process.arch;
  const url = `https://temporal.download/cli/archive/latest?platform=${process.platform}&arch=${arch}`;
  const response = await fetch(url);
  if (!response.ok || !response.body) throw new Error(`${url} answered with status ${response.status}.`);
  const archive = join(binFolder, "temporal.tar.gz");
  await writeFile(archive, response.body);
  await runProgram("tar", ["-xzf", archive, "-C", binFolder, "temporal"]);
  await rm(archive);
}
