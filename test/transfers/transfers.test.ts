import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, renameSync, rmSync, statSync, utimesSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join, resolve } from "node:path";
import { buffer, json } from "node:stream/consumers";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { openSite } from "../../src/client/sites.js";
import { followTransfer } from "../../src/client/transfers/follow.js";
import { putPiece } from "../../src/client/transfers/put.js";
import { findTransferReceipt } from "../../src/postgres/transfers/receipts.js";
import { Project } from "../support/project.js";
import { startStorageServer } from "../support/storage-servers.js";

const example = (name: string) => resolve("examples/transfer", name);
const notifications: { transferId: string | null; text: string }[] = [];
const hook = createServer(async (request, response) => {
  notifications.push((await json(request)) as never);
  response.end();
});

let project: Project;
beforeAll(async () => {
  await once(hook.listen(0, "127.0.0.1"), "listening");
  const notify = `http://127.0.0.1:${(hook.address() as AddressInfo).port}`;
  project = await Project.create({ settings: { ...parse(readFileSync(example("lading.yaml"), "utf8")), notify } });
  await project.startService("listen");
});
afterAll(async () => {
  await project.close();
  hook.close();
});

const StartTime = Date.now();
const read = (path: string) => readFileSync(join(project.inbox, path), "utf8");
const exists = (path: string) => existsSync(join(project.inbox, path));
const workflowOf = (id: string) => project.services.temporal.call(async (client) => client.workflow.getHandle(id));
const notificationsOf = (id: string | null) => notifications.filter(({ transferId }) => transferId === id);
const closed = { closedAt: expect.any(String) };
const failed = (code: string, words: string) => ({
  state: "failed",
  error: { code, message: expect.stringContaining(words) },
});

/** A piece of `ID.csv`, which has two unless `more` says otherwise. */
function drop(
  TransferId: string,
  PieceNumber: number,
  records: string,
  more = {},
  name = `${TransferId}.${PieceNumber}`,
) {
  const properties = { TransferId, SourceName: `${TransferId}.csv`, PieceNumber, TotalPieces: 2, StartTime, ...more };
  project.write(`pieces/${name}`, `id\n${records}`);
  return project.write(`pieces/${name}.piece.json`, JSON.stringify(properties));
}

async function until(transferId: string, expected: object) {
  const receipt = () => findTransferReceipt(project.services.db, transferId);
  await expect.poll(receipt).toMatchObject(expected);
  return (await receipt())!;
}

/** Waits until a worker has read so many of a transfer's bodies. */
async function untilRead(transferId: string, count: number) {
  const { id } = await until(transferId, { transferId });
  await expect
    .poll(() => project.db.query("select from lading._pieces where transfer = $1 and checksum is not null", [id]))
    .toHaveLength(count);
}

test("the example: a waiting delivery goes on once its file is joined", async () => {
  await project.db.query(readFileSync(example("schema.sql"), "utf8"));
  project.write("orders.xml", readFileSync(example("orders.xml")));
  const [delivery] = await project.noticed("OrderIngest");
  const command = /^lading (split .*)$/m.exec(readFileSync(example("README.md"), "utf8"))![1]!;
  const { json: sent } = await project.lading(
    ...command.replace("orders.csv", example("orders.csv")).split(" "),
    "--json",
  );
  expect(sent.pieces).toHaveLength(3);

  await project.until(delivery, { state: "published", counts: { inserted: 5 } });
  const { id } = await until(sent.TransferId, { state: "joined", warnings: [], ...closed });
  expect(project.list(`archive/${id}/pieces`)).toHaveLength(6);
  expect((await project.lading("status", "--json")).json).toMatchObject([
    { kind: "transfer", id, target: "orders.csv", pieces: { total: 3, received: 3, missing: null } },
    { id: delivery, state: "published" },
  ]);
  expect((await project.lading("status")).stdout).toMatch(new RegExp(`${id} +joined .* orders.csv +3 +3`));
});

test("pieces come in any order, from 0, and repeats are ignored before and after the join", async () => {
  drop("any", 2, "3\n", { TotalPieces: 3 });
  drop("any", 2, "3\n", { TotalPieces: 3 }, "any-again.xml");
  drop("any", 0, "1", { TotalPieces: 3 });
  await untilRead("any", 3);
  expect((await project.lading("status", "any")).stdout).toMatch(/2 of 3\. It lacks number 1\.\nIt expires at/);
  drop("any", 0, "1", { TotalPieces: 3 });
  drop("any", 1, "0\n2\n", { TotalPieces: 3 });
  const { id } = await until("any", { state: "joined", warnings: [], ...closed });
  const joined = statSync(join(project.inbox, "any.csv"));
  expect(statSync(join(project.inbox, "any.csv.tok")).mtimeMs).toBeGreaterThanOrEqual(joined.mtimeMs);
  await expect
    .poll(async () => (await (await workflowOf(id)).describe()).searchAttributes)
    .toMatchObject({ LadingProcessType: ["partner"], LadingState: ["joined"] });

  drop("any", 1, "0\n2\n", { TotalPieces: 3 }, "any-late");
  drop("any", 2, "4\n", { TotalPieces: 3 }, "any-other");
  await until("any", {
    state: "joined",
    warnings: [expect.stringContaining("other bytes, as pieces/any-other")],
    ...closed,
  });
  expect(project.list("pieces").filter((name) => name.startsWith("any"))).toEqual([
    "any-other",
    "any-other.piece.json",
  ]);
  expect([read("any.csv"), statSync(join(project.inbox, "any.csv")).mtimeMs]).toEqual([
    "id\n10\n2\n3\n",
    joined.mtimeMs,
  ]);
  expect(await project.db.query("select from lading.receipts where manifest like 'pieces/%'")).toEqual([]);
});

test.each([
  ["overwritten", "pieces-conflict", "Piece 1 has arrived again with other bytes", 1, {}],
  ["total", "pieces-conflict", "has TotalPieces 3, but earlier pieces have 2", 2, { TotalPieces: 3 }],
  ["beyond", "piece-invalid", "PieceNumber must be", 3, {}],
  ["outside", "unsafe-path", "leads out of the source", 2, { SourceName: "../outside.csv" }],
])("a bad piece fails its transfer by name: %s", async (name, code, words, number, more) => {
  drop(name, 1, "1\n");
  await untilRead(name, 1);
  drop(name, number, "2\n", more);
  await until(name, failed(code, words));
  await expect
    .poll(() => notificationsOf(name))
    .toMatchObject([{ event: "failed", text: expect.stringContaining(words) }]);
  expect([exists(`${name}.csv`), exists(`pieces/${name}.1`)]).toEqual([false, true]);
});

test("pieces cannot count from both 0 and 1", async () => {
  for (const number of [0, 2]) drop("both", number, "1\n");
  await until("both", failed("pieces-conflict", "both piece 0 and piece 2"));
});

test("unreadable properties are reported once, by however many listeners", async () => {
  project.write("pieces/broken.piece.json", "secret");
  await expect.poll(() => notificationsOf(null)).toHaveLength(1);
  await project.startService("listen");
  for (const number of [1, 2]) drop("after", number, "1\n");
  await until("after", { state: "joined", ...closed });
  expect(notificationsOf(null)).toMatchObject([failed("piece-invalid", "pieces/broken.piece.json is no valid JSON")]);
  expect(JSON.stringify(notifications)).not.toContain("secret");
});

test("at expiry it names the missing pieces, and leaves the target as it was", async () => {
  project.write("slow.csv", "id\nold\n");
  const soon = { TotalPieces: 5, StartTime: Date.now() - 59_000, TargeExpirationType: "Minutes", TargetExpiration: 1 };
  for (const number of [2, 5]) drop("slow", number, "1\n", soon);
  await until("slow", { state: "failed" });
  const { status, stdout } = await project.lading("status", "slow", "--wait");
  expect([status, read("slow.csv"), exists("slow.csv.tok")]).toEqual([4, "id\nold\n", false]);
  expect(stdout).toMatch(/expired at .* missing by then: 1, 3-4\..*\n.*slow.csv has not changed\./);
});

test("pieces that landed in time count, however late they are noticed", async () => {
  const longAgo = { StartTime: Date.UTC(2020, 0) };
  for (const number of [1, 2]) {
    utimesSync(drop("old", number, `${number}\n`, longAgo, `.hidden/${number}`), 0, longAgo.StartTime / 1000);
  }
  renameSync(join(project.inbox, "pieces/.hidden"), join(project.inbox, "pieces/shown"));
  await until("old", { state: "joined" });
  expect(read("old.csv")).toBe("id\n1\n2\n");
});

test("a terminated workflow is started again, and a cancelled one ends its transfer", async () => {
  for (const name of ["lost", "unwanted"]) drop(name, 1, "1\n");
  for (const name of ["lost", "unwanted"]) await untilRead(name, 1);
  const lost = await workflowOf((await until("lost", {})).id);
  await lost.terminate();
  await (await workflowOf((await until("unwanted", {})).id)).cancel();
  await until("unwanted", { state: "cancelled", ...closed });
  await expect.poll(async () => (await lost.describe()).status.name).toBe("RUNNING");

  const piece = ["--transfer-id=lost", "--source-name=lost.csv", "--piece-number=2", "--total-pieces=2"];
  const put = await project.lading(
    "put",
    project.write(".body", "id\n2\n"),
    ...piece,
    `--start-time=${StartTime}`,
    "--wait",
  );
  expect([put.status, read("lost.csv")]).toEqual([0, "id\n1\n2\n"]);
});

test.each(["s3", "azure", "sftp"] as const)("two transfers append to one target in %s", async (kind) => {
  const server = await startStorageServer(kind);
  const { settings, env } = await server.freshSource();
  const transfers = { partner: { source: kind, commonHeader: true, recordSeparator: "LF" } };
  const remote = await Project.create({ env, settings: { sources: { [kind]: settings }, transfers } });
  onTestFinished(async () => {
    await remote.close();
    await server.close();
  });

  const put = (TransferId: string, PieceNumber: number, body: Buffer) =>
    putPiece(remote.services, {
      properties: {
        TransferId,
        PieceNumber,
        SourceName: "sub/a.csv",
        TotalPieces: 2,
        StartTime,
        TargetMode: "Append",
        SourceEncoding: "Cp1252",
      },
      body: [body],
    });
  const ids = [];
  for (const name of ["é", "ü"]) {
    await put(name, 2, Buffer.from(`id\n${name}2\n`, "latin1"));
    ids.push((await put(name, 1, Buffer.from(`id\n${name}1\n`, "latin1"))).id);
  }
  for (const id of ids)
    expect(await followTransfer(remote.services, id)).toMatchObject({ state: "joined", warnings: [] });

  const { storage } = await openSite(remote.services, { source: kind });
  const left = [];
  for await (const file of storage.list("", { recursive: true, skip: (path) => path === "archive" })) left.push(file);
  const [file, token] = left.sort((a, b) => a.path.length - b.path.length);
  expect(left.map(({ path }) => path)).toEqual(["sub/a.csv", "sub/a.csv.tok"]);
  expect(String(await buffer(storage.read(file!)))).toBe("id\né1\né2\nü1\nü2\n");
  expect(token!.modifiedAt).toBeGreaterThanOrEqual(file!.modifiedAt);
});

test("a transfer that could not write is replayed with the pieces that it has", async () => {
  const obstacle = project.write("blocked");
  for (const number of [1, 2]) drop("denied", number, `${number}\n`, { SourceName: "blocked/denied.csv" });
  await until("denied", { ...failed("access-denied", "blocked"), ...closed });
  rmSync(obstacle);
  expect(await project.lading("replay", "denied", "--json")).toMatchObject({ status: 0, json: { state: "joined" } });
  expect(read("blocked/denied.csv")).toBe("id\n1\n2\n");
});

test("a transfer is cancelled by its ID, and one that its sender has spoiled is not replayed", async () => {
  drop("needless", 1, "1\n");
  await until("needless", { state: "waiting" });
  expect((await project.lading("cancel", "needless", "--json")).json).toMatchObject({ state: "cancelled" });
  await until("needless", closed);

  drop("spoiled", 1, "1\n");
  drop("spoiled", 2, "2\n", { TotalPieces: 3 });
  await until("spoiled", closed);
  expect(await project.lading("replay", "spoiled")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("under a new TransferId"),
  });
});

test("put takes a whole folder of pieces", async () => {
  const out = join(project.folder, "outbox");
  const options = ["--by", "records", "--size", "2", "--header", "--source-name", "all.csv", "--out", out];
  await project.lading("split", example("orders.csv"), ...options);
  const { json } = await project.lading("put", ...readdirSync(out).map((name) => join(out, name)), "--wait", "--json");
  expect(json).toMatchObject({ state: "joined", pieces: { total: 3 } });
  expect(read("all.csv")).toBe(readFileSync(example("orders.csv"), "utf8"));
});

test.each([
  ["LF", "\n"],
  ["CR", "\r"],
])("a header that split repeats is kept once without commonHeader, with %s", async (name, separator) => {
  const plain = await Project.create({ settings: { transfers: { partner: { source: "inbox" } } } });
  onTestFinished(() => plain.close());
  const text = ["id,v", "1,a", "2,b", "3,c", ""].join(separator);
  const out = join(plain.folder, "outbox");
  const options = ["--by", "records", "--size", "1", "--header", "--record-separator", name, "--out", out];
  await plain.lading("split", plain.write("sent/whole.csv", text), ...options);
  const { json } = await plain.lading("put", ...readdirSync(out).map((name) => join(out, name)), "--wait", "--json");
  expect(json).toMatchObject({ state: "joined", pieces: { total: 3 } });
  expect(readFileSync(join(plain.inbox, "whole.csv"), "utf8")).toBe(text);
});

test("a folder in the target's place fails the transfer, which a replay then joins", async () => {
  project.write("blocked.csv/other");
  drop("blocked", 1, "1\n", { TotalPieces: 1 });
  await until("blocked", { ...failed("access-denied", "a folder"), ...closed });
  rmSync(join(project.inbox, "blocked.csv"), { recursive: true });
  expect((await project.lading("replay", "blocked", "--json")).json).toMatchObject({ state: "joined" });
});

test("put --wait fails if its transfer was joined from other pieces", async () => {
  const put = (content: string) => {
    const properties = ["--transfer-id", "twice", "--source-name", "twice.csv", "--start-time", `${StartTime}`];
    const numbers = ["--piece-number", "1", "--total-pieces", "1"];
    return project.lading("put", project.write("sent/twice", content), ...properties, ...numbers, "--wait");
  };
  expect([(await put("id\n1\n")).status, (await put("id\n1\n")).status]).toEqual([0, 0]);
  expect(await put("id\n2\n")).toMatchObject({ status: 3, stderr: expect.stringContaining("from other pieces") });
  expect(read("twice.csv")).toBe("id\n1\n");
});
