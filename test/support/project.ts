import { spawn, type ChildProcess } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { expect, inject, vi } from "vitest";
import { stringify } from "yaml";
import { follow } from "../../src/client/follow.js";
import { openServices, type Services } from "../../src/client/services.js";
import { startManifest } from "../../src/client/start.js";
import { currentSettings } from "../../src/config/current-settings.js";
import { silentLog } from "../../src/domain/log.js";
import type { Receipt } from "../../src/domain/receipt.js";
import { loadReceipt } from "../../src/postgres/receipts.js";
import { freshDatabase, type TestDatabase } from "./database.js";
import { manifestXml, type Sent } from "./sender.js";

const cli = resolve("dist/cli/main.js");

export interface Running {
  child: ChildProcess;
  stdout: string;
  stderr: string;
  exited: Promise<number | null>;
}

/**
 * A user's folder with a `lading.yaml` and an inbox, on its own database and task queue, with a real worker process.
 * `lading` runs the built command. `run` and `start` call the client in this process, which is much quicker.
 */
export class Project {
  readonly folder = mkdtempSync(join(tmpdir(), "lading-project-"));
  readonly inbox = join(this.folder, "inbox");
  readonly taskQueue = `test-${randomBytes(6).toString("hex")}`;
  readonly processes: Running[] = [];
  settings: Record<string, unknown> & { feeds: Record<string, object> } = {
    taskQueue: this.taskQueue,
    sources: { inbox: { url: "./inbox", pollEvery: "500ms" } },
    feeds: {},
  };
  env: Record<string, string> = {};
  db!: TestDatabase;
  services!: Services;
  private names = 0;

  static async create({ worker = true, settings = {}, env = {} } = {}): Promise<Project> {
    const project = new Project();
    mkdirSync(project.inbox);
    project.configure(settings);
    project.db = await freshDatabase();
    project.env = { DATABASE_URL: project.db.url, TEMPORAL_ADDRESS: inject("temporalAddress"), ...env };
    project.services = await openServices({
      databaseUrl: project.db.url,
      temporalAddress: inject("temporalAddress"),
      settings: await currentSettings(join(project.folder, "lading.yaml"), silentLog),
      log: silentLog,
      connections: 4,
    });
    if (worker) await project.startService("worker");
    return project;
  }

  /** Replaces top-level settings. Running processes follow the file. */
  configure(settings: object): void {
    Object.assign(this.settings, settings);
    writeFileSync(join(this.folder, "lading.yaml"), stringify(this.settings));
  }

  setFeeds(feeds: Record<string, object>): void {
    this.configure({ feeds: { ...this.settings.feeds, ...feeds } });
  }

  /** A new table, with a feed of its name and a purge feed `NAME_purge`. */
  async table(columns = "id integer primary key, v text", feed: object = {}): Promise<string> {
    const name = `t${++this.names}`;
    await this.db.query(`create table ${name} (${columns})`);
    this.setFeeds({ [name]: { table: name, ...feed }, [`${name}_purge`]: { table: name, action: "purge" } });
    return name;
  }

  /** Each row as text, such as `1,a`, in order. */
  async rows(table: string, columns = "*"): Promise<string[]> {
    const rows = await this.db.query(`select r::text as row from (select ${columns} from ${table}) r order by r`);
    return rows.map(({ row }) => row.slice(1, -1));
  }

  write(path: string, content: string | Uint8Array = ""): string {
    const file = join(this.inbox, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
    return file;
  }

  list(directory: string): string[] {
    return readdirSync(join(this.inbox, directory)).sort();
  }

  /** Drops files, their tokens and then a manifest in a folder of the inbox. Gives the manifest's full path. */
  send(
    processType: string,
    files: string | Record<string, Sent>,
    { directory = `d${++this.names}`, tokens = true } = {},
  ): string {
    const named = typeof files === "string" ? { [`${directory}.csv`]: files } : files;
    for (const [name, sent] of Object.entries(named)) {
      this.write(`${directory}/${name}`, typeof sent === "string" ? sent : sent.content);
      if (tokens) this.write(`${directory}/${name}.tok`);
    }
    return this.write(`${directory}/manifest.xml`, manifestXml(processType, named));
  }

  async start(manifest: string, options = {}): Promise<string> {
    return (await startManifest(this.services, manifest, options)).id;
  }

  follow(id: string): Promise<Receipt> {
    return follow(this.services, id);
  }

  /** Sends a delivery and follows it. */
  async run(...sent: Parameters<Project["send"]>): Promise<Receipt> {
    return this.follow(await this.start(this.send(...sent)));
  }

  receipt(id: string): Promise<Receipt> {
    return loadReceipt(this.services.db, id);
  }

  /** Waits until the receipt matches. */
  async until(id: string, expected: object): Promise<Receipt> {
    await expect.poll(() => this.receipt(id)).toMatchObject(expected);
    return this.receipt(id);
  }

  /** Waits until the listener has noticed so many deliveries of a process type, and gives their IDs in order. */
  async noticed(processType: string, count = 1): Promise<string[]> {
    const ids = () =>
      this.db.query("select id from lading.receipts where process_type = $1 order by place", [processType]);
    await expect.poll(ids).toHaveLength(count);
    return (await ids()).map(({ id }) => id);
  }

  async stagingTables(): Promise<string[]> {
    const tables = await this.db.query("select tablename from pg_tables where tablename like '\\_staged%'");
    return tables.map(({ tablename }) => tablename);
  }

  spawn(...args: string[]): Running {
    const child = spawn(process.execPath, [cli, ...args], { cwd: this.folder, env: { ...process.env, ...this.env } });
    const running = { child, stdout: "", stderr: "", exited: once(child, "close").then(([status]) => status) };
    child.stdout.setEncoding("utf8").on("data", (text) => (running.stdout += text));
    child.stderr.setEncoding("utf8").on("data", (text) => (running.stderr += text));
    this.processes.push(running);
    return running;
  }

  /** Runs the command to its end. */
  async lading(...args: string[]) {
    const running = this.spawn(...args);
    const status = await running.exited;
    const { stdout, stderr } = running;
    return { status, stdout, stderr, json: args.includes("--json") && stdout ? JSON.parse(stdout) : undefined };
  }

  async startService(name: "worker" | "listen", ...args: string[]): Promise<Running> {
    const running = this.spawn(name, ...args);
    await vi.waitFor(() => expect(running.stderr).toMatch(/is polling|Listening/), { timeout: 60_000 });
    return running;
  }

  async close(): Promise<void> {
    for (const { child } of this.processes) child.kill("SIGKILL");
    await Promise.all(this.processes.map(({ exited }) => exited));
    await this.services.close();
    await this.db.drop();
    rmSync(this.folder, { recursive: true, force: true });
  }
}
