import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import {
  chownSync,
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { LadingError } from "../domain/errors.js";
import { withoutServerSettings } from "./server-process.js";

/** Not "lading": a role creates its tables in the schema of its own name, and that schema is ours. */
export const superuser = "postgres";

interface Account {
  uid: number;
  gid: number;
}

/**
 * The files of one Postgres server, and the way to run Postgres's programs on them.
 *
 * Those refuse to run as root, so root runs them as another user. That user may be unable to walk down to the folder,
 * which can lie under /root. Instead of opening up the folders above it, we hand the programs a descriptor of it: Linux
 * resolves /proc/self/fd/3 without looking at them.
 */
export class Cluster {
  private readonly account = process.getuid?.() === 0 ? unprivilegedAccount() : undefined;

  constructor(
    private readonly folder: string,
    private readonly binFolder: string,
  ) {}

  get password(): string {
    return readFileSync(join(this.folder, "password"), "utf8");
  }

  async createIfMissing(): Promise<void> {
    const version = this.versionOfPrograms();
    if (existsSync(join(this.folder, "data"))) return this.checkMadeBy(version);

    rmSync(this.folder, { recursive: true, force: true });
    mkdirSync(this.folder, { mode: 0o700 });
    writeFileSync(join(this.folder, "password"), randomBytes(16).toString("hex"), { mode: 0o600 });
    if (this.account) {
      for (const name of ["password", "."]) chownSync(join(this.folder, name), this.account.uid, this.account.gid);
    }
    await this.runInitdb("draft");
    renameSync(join(this.folder, "draft"), join(this.folder, "data"));
  }

  spawnServer(args: string[], logDescriptor: number): ChildProcess {
    this.releaseStaleLock();
    return this.spawn("postgres", ["-D", this.pathForPrograms("data"), ...args], logDescriptor);
  }

  /** The test that pg_ctl makes. */
  isServedBy(pid: number): boolean {
    const lines = this.readLock()?.split("\n");
    return lines?.[0] === String(pid) && lines[7]?.trim() === "ready";
  }

  private async runInitdb(name: string): Promise<void> {
    const initdb = this.spawn(
      "initdb",
      [
        `--pgdata=${this.pathForPrograms(name)}`,
        `--pwfile=${this.pathForPrograms("password")}`,
        `--username=${superuser}`,
        "--auth=scram-sha-256",
        "--encoding=UTF8",
        "--locale=C",
        "--no-sync",
      ],
      "pipe",
    );
    const [complaint] = await Promise.all([text(initdb.stderr!), once(initdb, "exit")]);
    if (initdb.exitCode !== 0) {
      const finding = `Postgres could not create its files in ${this.folder}: "${complaint.trim()}".`;
      throw new LadingError("unreachable", finding, "Mend that and start again.");
    }
  }

  private checkMadeBy(version: number): void {
    const madeBy = parseInt(readFileSync(join(this.folder, "data", "PG_VERSION"), "utf8"));
    if (madeBy === version) return;
    throw new LadingError(
      "usage",
      `The data in ${this.folder} is for Postgres ${madeBy}, but ${this.binFolder} holds Postgres ${version}.`,
      `Put Postgres ${madeBy} first on PATH, or remove that data to begin again.`,
    );
  }

  private versionOfPrograms(): number {
    const answer = spawnSync(join(this.binFolder, "postgres"), ["--version"], { ...this.account, cwd: "/" });
    if (answer.status === 0) return Number(/\d+/.exec(answer.stdout.toString())?.[0]);
    const user = this.account ? ` as user ${this.account.uid}, who stands in for root` : "";
    throw new LadingError(
      "usage",
      `The Postgres in ${this.binFolder} does not run${user}.`,
      "Put one that every user can run first on PATH.",
    );
  }

  /**
   * After a crash the lock names a process ID that may since have gone to a stranger, and Postgres would refuse to start.
   * It overlooks its parent's ID, and still checks that no process is attached to the old shared memory.
   */
  private releaseStaleLock(): void {
    const lock = this.readLock();
    if (lock) writeFileSync(this.lockFile, lock.replace(/^\d+/, String(process.pid)));
    else rmSync(this.lockFile, { force: true });
  }

  private get lockFile(): string {
    return join(this.folder, "data", "postmaster.pid");
  }

  private readLock(): string | undefined {
    try {
      return readFileSync(this.lockFile, "utf8");
    } catch {
      return undefined;
    }
  }

  private pathForPrograms(name: string): string {
    return join(this.account && process.platform === "linux" ? "/proc/self/fd/3" : this.folder, name);
  }

  private spawn(program: string, args: string[], stderr: number | "pipe"): ChildProcess {
    const folderDescriptor = openSync(this.folder, "r");
    try {
      return spawn(join(this.binFolder, program), args, {
        ...this.account,
        cwd: "/",
        detached: program === "postgres",
        env: { ...withoutServerSettings(process.env), LC_ALL: "C", TZ: "UTC" },
        stdio: ["ignore", "ignore", stderr, folderDescriptor],
      });
    } finally {
      closeSync(folderDescriptor);
    }
  }
}

function unprivilegedAccount(): Account {
  for (const user of ["postgres", "nobody"]) {
    const id = (flag: string): number => parseInt(spawnSync("id", [flag, user], { encoding: "utf8" }).stdout);
    const account = { uid: id("-u"), gid: id("-g") };
    if (account.uid > 0) return account;
  }
  throw new LadingError(
    "usage",
    "Postgres refuses to run as root, and there is no user postgres or nobody to run it.",
    "Start as an ordinary user, or run `useradd --system postgres`.",
  );
}
