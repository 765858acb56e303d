import { spawn } from "node:child_process";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { type PostgresOptions, startPostgres } from "../../src/dev/postgres.js";
import { queryOnce } from "../support/database.js";
import { scratchFolder } from "../support/scratch.js";

async function start(options: PostgresOptions) {
  const server = await startPostgres(options);
  onTestFinished(() => server.stop());
  return server;
}

test("serves UTF-8 on loopback from a private folder, with the caller's settings", async () => {
  const folder = join(scratchFolder(), "with space");
  const { url } = await start({ folder, settings: { work_mem: "5MB" } });

  const settings = await queryOnce(
    url,
    `select current_setting('server_encoding') as encoding, current_setting('listen_addresses') as host,
            current_setting('work_mem') as memory, current_setting('fsync') as fsync`,
  );
  expect(settings).toEqual([{ encoding: "UTF8", host: "127.0.0.1", memory: "5MB", fsync: "on" }]);
  expect(statSync(folder).mode & 0o077).toBe(0);
});

test("refuses a connection without its password", async () => {
  const url = new URL((await start({ folder: scratchFolder() })).url);
  url.password = "wrong";
  await expect(queryOnce(url.href, "select")).rejects.toThrow(/password authentication failed/);
});

test.each([
  ["stop", 1],
  ["stopImmediately", 0],
] as const)("after %s, the same URL has its data and %i unlogged rows", async (stop, unlogged) => {
  const folder = scratchFolder();
  const first = await start({ folder });
  await queryOnce(first.url, "create table kept as select 1; create unlogged table fleeting as select 1");
  await first[stop]();
  await expect(queryOnce(first.url, "select")).rejects.toThrow(/ECONNREFUSED/);

  await start({ folder, port: first.port });
  const counts = "select (select count(*)::int from kept) as kept, (select count(*)::int from fleeting) as unlogged";
  expect(await queryOnce(first.url, counts)).toEqual([{ kept: 1, unlogged }]);
});

test("starts over a stale lock whose process ID now belongs to a stranger, and leaves the stranger alone", async () => {
  const folder = scratchFolder();
  const lockFile = join(folder, "cluster/data/postmaster.pid");
  const first = await start({ folder });
  const [lock, owner] = [readFileSync(lockFile, "utf8"), statSync(lockFile)];
  await first.stop();

  const stranger = spawn("sleep", ["600"], { uid: owner.uid });
  onTestFinished(() => void stranger.kill());
  writeFileSync(lockFile, lock.replace(/^\d+/, String(stranger.pid)));
  writeFileSync(join(folder, "process.json"), JSON.stringify({ pid: stranger.pid, started: "before the last boot" }));

  expect(await queryOnce((await start({ folder })).url, "select 1 as one")).toEqual([{ one: 1 }]);
  expect(stranger.signalCode).toBeNull();
});

test("names both versions when the data is for another Postgres", async () => {
  const folder = scratchFolder();
  await (await start({ folder })).stop();
  writeFileSync(join(folder, "cluster/data/PG_VERSION"), "11\n");
  await expect(startPostgres({ folder })).rejects.toThrow(/is for Postgres 11, but .* holds Postgres \d\d\./);
});

test("passes on what Postgres said when it cannot start", async () => {
  await expect(startPostgres({ folder: scratchFolder(), settings: { no_such_setting: 1 } })).rejects.toThrow(
    /Postgres did not start[^]*no_such_setting/,
  );
});
