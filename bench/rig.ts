import { execFile, spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { linkSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { promisify } from "node:util";
import pg from "pg";
import { stringify } from "yaml";
import { startPostgres } from "../src/dev/postgres.js";
import { withoutServerSettings } from "../src/dev/server-process.js";
import { startTemporal } from "../src/dev/temporal.js";
import { writeManifest } from "../src/manifest/index.js";
import type { DataFile } from "./files.js";
import type { Shape } from "./shapes.js";

const cli = resolve("dist/cli/main.js");
export const execute = promisify(execFile);

export async function seconds(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

export function manifestOf(processType: string, files: DataFile[]): string {
  return writeManifest({
    processType,
    totalRecordCount: files.reduce((total, file) => total + file.records, 0),
    files: files.map(({ path, records }) => ({
      name: basename(path),
      size: statSync(path).size,
      recordCount: records,
    })),
  });
}

/** Real servers and a real worker, with Lading under its default settings. */
export class Rig {
  readonly folder = mkdtempSync(join(tmpdir(), "lading-bench-"));
  readonly data = join(this.folder, "data");
  readonly settings = {
    sources: { inbox: { url: "./inbox" } } as Record<string, object>,
    feeds: {} as Record<string, object>,
    transfers: { pieces: { source: "inbox" } },
  };
  env: NodeJS.ProcessEnv = {};
  databaseUrl = "";
  temporalAddress = "";
  sql!: pg.Client;
  worker!: ChildProcess;
  private readonly stops: (() => Promise<unknown>)[] = [];
  private names = 0;

  async start(): Promise<void> {
    for (const name of ["data", "inbox"]) mkdirSync(join(this.folder, name));
    // The first two as a loading server would have them, and the others back at Postgres's own defaults.
    const settings = {
      shared_buffers: "1GB",
      max_wal_size: "8GB",
      work_mem: "4MB",
      maintenance_work_mem: "64MB",
      random_page_cost: 4,
    };
    const postgres = await startPostgres({ folder: join(this.folder, "postgres"), settings });
    const temporal = await startTemporal({ folder: join(this.folder, "temporal") });
    this.stops.push(postgres.stopImmediately, temporal.stop);
    [this.databaseUrl, this.temporalAddress] = [postgres.url, temporal.address];
    this.env = {
      ...withoutServerSettings(process.env),
      DATABASE_URL: postgres.url,
      TEMPORAL_ADDRESS: temporal.address,
    };
    this.sql = new pg.Client(postgres.url);
    await this.sql.connect();
    this.stops.push(() => this.sql.end());
    this.saveSettings();
    await this.restartWorker();
  }

  async stop(): Promise<void> {
    for (const stop of this.stops.reverse()) await stop();
    rmSync(this.folder, { recursive: true, force: true });
  }

  clearFiles(): void {
    for (const folder of [this.data, join(this.folder, "inbox")]) {
      for (const name of readdirSync(folder)) rmSync(join(folder, name), { recursive: true });
    }
  }

  saveSettings(): void {
    writeFileSync(join(this.folder, "lading.yaml"), stringify(this.settings));
  }

  async startService(name: "worker" | "listen"): Promise<ChildProcess> {
    const child = spawn(process.execPath, [cli, name], {
      cwd: this.folder,
      env: this.env,
      stdio: ["ignore", "ignore", "pipe"],
    });
    this.stops.push(async () => child.kill("SIGKILL"));
    await new Promise((ready) => child.stderr.on("data", (log) => /is polling|Listening/.test(`${log}`) && ready(log)));
    return child;
  }

  async restartWorker(): Promise<void> {
    if (this.worker?.kill()) await once(this.worker, "exit");
    this.worker = await this.startService("worker");
  }

  /** Since the worker's start, in MB. Linux only. */
  workerPeakMemory(): number {
    return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${this.worker.pid}/status`, "utf8"))![1]) / 1024;
  }

  /** A new table, with a feed of its name and a purge feed `NAME_purge`. */
  async table(shape: Shape, feed: object = {}, { keyed = true } = {}): Promise<string> {
    const name = `t${++this.names}`;
    const columns = shape.columns.map((column) => column.join(" "));
    await this.sql.query(`create table ${name} (${columns}${keyed ? ", primary key (id)" : ""})`);
    Object.assign(this.settings.feeds, {
      [name]: { table: name, ...feed },
      [`${name}_purge`]: { table: name, action: "purge" },
    });
    this.saveSettings();
    return name;
  }

  /** Puts a delivery in a new folder of the inbox, and gives that folder. */
  drop(processType: string, files: DataFile[], { tokens = true, under = "inbox" } = {}): string {
    const folder = join(this.folder, under, `d${++this.names}`);
    mkdirSync(folder, { recursive: true });
    for (const { path } of files) linkSync(path, join(folder, basename(path)));
    for (const { path } of tokens ? files : []) writeFileSync(join(folder, `${basename(path)}.tok`), "");
    writeFileSync(join(folder, "manifest.xml"), manifestOf(processType, files));
    return folder;
  }

  /** So that no contender pays for what the one before it left behind. */
  async settle(): Promise<void> {
    await this.sql.query("vacuum analyze");
    await this.sql.query("checkpoint");
  }

  async lading(...args: string[]): Promise<string> {
    return (await execute(process.execPath, [cli, ...args], { cwd: this.folder, env: this.env, maxBuffer: 2 ** 28 }))
      .stdout;
  }

  /** Seconds from the start of `lading run` to its exit. */
  async run(processType: string, files: DataFile[]): Promise<number> {
    const manifest = join(this.drop(processType, files), "manifest.xml");
    await this.settle();
    return seconds(() => this.lading("run", manifest));
  }

  /** Loads a new table and drops it again. Gives the seconds, and a checksum of what it held. */
  async firstLoad(shape: Shape, files: DataFile[], feed: object = {}): Promise<{ time: number; checksum: string }> {
    const table = await this.table(shape, feed);
    const result = { time: await this.run(table, files), checksum: await this.checksum(table) };
    await this.sql.query(`drop table ${table}`);
    return result;
  }

  async checksum(table: string): Promise<string> {
    const { rows } = await this.sql.query(`select count(*), sum(hash_record_extended(t, 0)) from ${table} t`);
    return JSON.stringify(rows);
  }
}
