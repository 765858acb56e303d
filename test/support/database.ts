import { randomBytes } from "node:crypto";
import pg from "pg";
import { inject } from "vitest";

export interface TestDatabase {
  url: string;
  /** The rows of the last statement. Several statements may be sent at once if there are no values. */
  query<Row extends pg.QueryResultRow = pg.QueryResultRow>(sql: string, values?: unknown[]): Promise<Row[]>;
  /** Ends every connection to the database and removes it. */
  drop(): Promise<void>;
}

/** A new, empty database on the run's Postgres. */
export async function freshDatabase(): Promise<TestDatabase> {
  const serverUrl = inject("postgresUrl");
  const name = `test_${randomBytes(6).toString("hex")}`;
  await queryOnce(serverUrl, `create database ${name}`);

  const url = new URL(`/${name}`, serverUrl).href;
  const pool = new pg.Pool({ connectionString: url, allowExitOnIdle: true });
  // Some tests end connections on purpose. The pool replaces an idle one that is lost.
  pool.on("error", () => {});
  return {
    url,
    query: async (sql, values) => lastRows(await pool.query(sql, values)),
    async drop() {
      await pool.end();
      await queryOnce(serverUrl, `drop database ${name} with (force)`);
    },
  };
}

/** Runs SQL on a connection of its own, for servers that a test stops and starts. */
export async function queryOnce(url: string, sql: string): Promise<pg.QueryResultRow[]> {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return lastRows(await client.query(sql));
  } finally {
    await client.end();
  }
}

function lastRows<Row extends pg.QueryResultRow>(result: pg.QueryResult<Row> | pg.QueryResult<Row>[]): Row[] {
  return [result].flat().at(-1)!.rows;
}
