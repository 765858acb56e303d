import { randomUUID } from "node:crypto";
import { userInfo } from "node:os";
import { pipeline } from "node:stream/promises";
import pg from "pg";
import { from as copyFrom, to as copyTo } from "pg-copy-streams";
import { translate } from "./errors.js";

export const quoteName = pg.escapeIdentifier;
export const quoteText = pg.escapeLiteral;

/** Runs statements, and fails only with LadingErrors. */
export class Sql {
  constructor(
    private readonly connection: pg.Pool | pg.PoolClient,
    /** Host, port and database, for messages. */
    readonly server: string,
  ) {}

  async rows<Row extends object>(text: string, values?: unknown[]): Promise<Row[]> {
    return (await this.translated(this.connection.query<Row>(text, values))).rows;
  }

  async one<Row extends object>(text: string, values?: unknown[]): Promise<Row> {
    return (await this.rows<Row>(text, values))[0]!;
  }

  /** Gives the number of rows that the statement touched. */
  async run(text: string, values?: unknown[]): Promise<number> {
    return (await this.translated(this.connection.query(text, values))).rowCount ?? 0;
  }

  protected async translated<Result>(work: Promise<Result>): Promise<Result> {
    try {
      return await work;
    } catch (error) {
      throw translate(error, this.server);
    }
  }
}

export class Transaction extends Sql {
  constructor(
    private readonly client: pg.PoolClient,
    server: string,
  ) {
    super(client, server);
  }

  /** Gives the number of rows that Postgres confirms. */
  async copy(statement: string, input: Uint8Array): Promise<number> {
    const stream = this.client.query(copyFrom(statement));
    await this.translated(pipeline([input], stream));
    return stream.rowCount;
  }

  /** Gives all that a COPY TO writes, with the number of rows that Postgres confirms. */
  async copyOut(statement: string): Promise<{ output: Buffer; rows: number }> {
    const stream = this.client.query(copyTo(statement)).on("error", () => {});
    const parts = (await this.translated(stream.toArray())) as Buffer[];
    // The stream ends before the count, or a late error, has arrived. The next statement waits for both.
    await this.run("select");
    return { output: Buffer.concat(parts), rows: stream.rowCount };
  }

  /** Runs the work under other settings. If it fails, the rollback that must follow restores them. */
  async withSettings<Result>(settings: Record<string, string>, work: () => Promise<Result>): Promise<Result> {
    const change = (values: object): Promise<{ before: object }> =>
      this.one(
        `select coalesce(json_object_agg(key, before), '{}') as before, count(set_config(key, value, true))
         from (select key, value, current_setting(key) as before from json_each_text($1) offset 0) setting`,
        [values],
      );
    const { before } = await change(settings);
    const result = await work();
    await change(before);
    return result;
  }

  /** If the work fails, what it did is undone and the transaction stays usable. */
  async tentatively<Result>(work: () => Promise<Result>): Promise<Result> {
    await this.run("savepoint tentative");
    try {
      const result = await work();
      await this.run("release tentative");
      return result;
    } catch (error) {
      await this.run("rollback to tentative; release tentative");
      throw error;
    }
  }
}

export interface TransactionOptions {
  /** Names the work in pg_stat_activity. An earlier transaction that is still at the same work is ended. */
  label?: string;
  /** Ends the transaction even in the middle of a statement. */
  signal?: AbortSignal;
  /** False for work that is simply done again if a crash loses it. Its commit does not wait for the disk. */
  durable?: boolean;
}

/** Lading's counts and positions are all far below 2^53, and users' values never come back as numbers. */
const types = new pg.TypeOverrides();
types.setTypeParser(pg.types.builtins.INT8, Number);

/** A lost connection also fails its next query. Without a listener, its error would end the process first. */
function ignore(): void {}

/** One large delivery is enough to make the planner compile each query about receipts, which takes longer than it runs. */
async function prepare(client: pg.ClientBase): Promise<void> {
  await client.on("error", ignore).query("set jit = off");
}

/** When signing in fails on this side, as without a password, the driver leaves the socket open, and so the process. */
class Client extends pg.Client {
  constructor(config?: pg.ClientConfig) {
    super(config);
    this.connection.on("error", () => this.connection.stream.destroy());
  }
}

export class Database extends Sql {
  private readonly pool: pg.Pool;

  /** @param url Without one, the PG* variables apply. */
  constructor(url: string | undefined, connections: number) {
    pg.defaults.user ??= userInfo().username;
    const config = { connectionString: url, fallback_application_name: "lading", keepAlive: true, types };
    const pool = new pg.Pool({
      ...config,
      Client,
      max: connections,
      connectionTimeoutMillis: 15_000,
      // eslint-disable-next-line @typescript-eslint/no-misused-promises -- the pool awaits it, though its types do not say so
      onConnect: prepare,
    });
    const { host, port, database } = new pg.Client(config);
    super(pool, `${host}:${port}/${database}`);
    this.pool = pool;
    pool.on("error", ignore);
  }

  async transaction<Result>(
    work: (tx: Transaction) => Promise<Result>,
    { label, signal, durable = true }: TransactionOptions = {},
  ): Promise<Result> {
    const client = await this.translated(this.pool.connect());
    const tx = new Transaction(client, this.server);
    const name = `${label ?? "lading"} #${randomUUID().slice(0, 8)}`;
    const abort = (): void => void evict(this, name).catch(() => {});
    signal?.addEventListener("abort", abort);
    let reusable = true;
    try {
      signal?.throwIfAborted();
      // A wait for a lock ends as an outage, so that it goes on as a Temporal timer and frees the connection.
      await tx.run(
        `begin isolation level read committed; set local application_name = ${quoteText(name)};
         set local lock_timeout = '10s'; set local jit = off; set local datestyle = 'ISO, YMD';
         set local intervalstyle = 'postgres'; ${durable ? "" : "set local synchronous_commit = off"}`,
      );
      if (label) await evict(tx, `${label} #%`);
      const result = await work(tx);
      await tx.run("commit");
      return result;
    } catch (error) {
      await tx.run("rollback").catch(() => (reusable = false));
      throw error;
    } finally {
      signal?.removeEventListener("abort", abort);
      client.release(!reusable);
    }
  }

  async close(): Promise<void> {
    await this.pool.end();
  }
}

/** Ends other transactions by their label, a LIKE pattern. A frozen or killed worker would otherwise keep its locks. */
export async function evict(sql: Sql, label: string): Promise<void> {
  await sql.run(
    `select pg_terminate_backend(pid, 2000) from pg_stat_activity
     where application_name like $1 and datname = current_database() and usename = current_user
       and backend_type = 'client backend' and pid <> pg_backend_pid()`,
    [label],
  );
}
