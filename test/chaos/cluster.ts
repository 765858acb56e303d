import { spawn, type ChildProcess } from "node:child_process";
import { mkdirSync, mkdtempSync, openSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { stringify } from "yaml";
import { Temporal } from "../../src/client/temporal.js";
import { startPostgres } from "../../src/dev/postgres.js";
import { withoutServerSettings } from "../../src/dev/server-process.js";
import { startTemporal } from "../../src/dev/temporal.js";
import { CuttingProxy } from "./proxy.js";

/** Its own Postgres and Temporal, two workers and two listeners. A process that dies is started again. */
export class Cluster {
  readonly folder = mkdtempSync(join(tmpdir(), "lading-chaos-"));
  readonly inbox = join(this.folder, "inbox");
  readonly log = join(this.folder, "log");
  readonly worker: ChildProcess[] = [];
  readonly listen: ChildProcess[] = [];
  proxy!: CuttingProxy;
  temporal!: Temporal;
  private pool!: pg.Pool;
  private postgresServer!: Awaited<ReturnType<typeof startPostgres>>;
  private temporalServer!: Awaited<ReturnType<typeof startTemporal>>;
  private stopped = false;

  async start(cli: string, feeds: object): Promise<void> {
    mkdirSync(this.inbox);
    writeFileSync(join(this.folder, "lading.yaml"), stringify({ sources: { inbox: { url: "./inbox" } }, feeds }));
    await Promise.all([this.startPostgres(), this.startTemporal()]);
    const { url, port } = this.postgresServer;
    this.pool = new pg.Pool({ connectionString: url }).on("error", () => {});
    this.temporal = new Temporal({ temporalAddress: this.temporalServer.address });
    this.proxy = new CuttingProxy(port);
    const proxied = Object.assign(new URL(url), { port: await this.proxy.listen() }).href;

    const env = {
      ...withoutServerSettings(process.env),
      DATABASE_URL: proxied,
      TEMPORAL_ADDRESS: this.temporalServer.address,
    };
    const log = openSync(this.log, "a");
    const keepRunning = (name: "worker" | "listen", index: number) => {
      if (this.stopped) return;
      this[name][index] = spawn(process.execPath, [cli, name], { cwd: this.folder, env, stdio: ["ignore", log, log] });
      this[name][index].once("exit", () => setTimeout(keepRunning, 500, name, index));
    };
    for (const name of ["worker", "listen"] as const) for (const index of [0, 1]) keepRunning(name, index);
  }

  /** Waits out an outage, or the time before Lading has made its schema. */
  async query(sql: string, values?: unknown[]) {
    for (let tries = 0; ; tries++) {
      try {
        return (await this.pool.query(sql, values)).rows;
      } catch (error) {
        if (this.stopped || tries > 600) throw error;
        await sleep(100);
      }
    }
  }

  async crashPostgres(): Promise<void> {
    await this.postgresServer.stopImmediately();
    await this.startPostgres();
  }

  async restartTemporal(): Promise<void> {
    await this.temporalServer.stop();
    await this.startTemporal();
  }

  async stop({ keepFiles = false } = {}): Promise<void> {
    this.stopped = true;
    for (const child of [...this.worker, ...this.listen]) child.kill("SIGKILL");
    this.proxy.close();
    await Promise.all([this.pool.end(), this.temporal.close()]);
    await Promise.all([this.postgresServer.stopImmediately(), this.temporalServer.stop()]);
    if (!keepFiles) rmSync(this.folder, { recursive: true, force: true });
  }

  private async startPostgres(): Promise<void> {
    this.postgresServer = await startPostgres({
      folder: join(this.folder, "postgres"),
      port: this.postgresServer?.port,
    });
  }

  private async startTemporal(): Promise<void> {
    const { port, uiPort } = this.temporalServer ?? {};
    this.temporalServer = await startTemporal({ folder: join(this.folder, "temporal"), port, uiPort });
  }
}
