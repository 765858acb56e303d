import { createReadStream, readFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { afterAll, beforeAll, expect, inject, onTestFinished, test } from "vitest";
// The built package, since a worker needs the workflow bundle.
import { connect, LadingError, type Lading } from "../../dist/index.js";
import { Project } from "../support/project.js";
import { numbered } from "../support/sender.js";

let project: Project;
let lading: Lading;
const logged: string[] = [];
const note = (_: unknown, message: string) => void logged.push(message);
const addresses = () => ({ databaseUrl: project.db.url, temporalAddress: inject("temporalAddress") });

beforeAll(async () => {
  project = await Project.create({ worker: false });
  const log = { info: note, warn: note, error: note };
  lading = await connect({ config: join(project.folder, "lading.yaml"), ...addresses(), log });
  await lading.startWorker();
});
afterAll(async () => {
  await lading.close();
  await project.close();
});

test("a failed delivery shows its rejects, and its replay is held and approved", async () => {
  const feed = await project.table();
  const { id } = await lading.start(project.send(feed, "id,v\n1,old\nx,a\n"));
  expect(await lading.follow(id)).toMatchObject({ state: "failed", error: { code: "too-many-rejects" } });
  const rejects = [];
  for await (const reject of lading.rejects(id)) rejects.push(reject);
  expect(rejects).toMatchObject([{ line: 3, column: "id", text: "x,a" }]);

  await lading.follow((await lading.startFiles([project.write("new.csv", "id,v\n1,new\n")], feed)).id);
  project.setFeeds({ [feed]: { table: feed, maxRejects: 1 } });
  expect(await lading.replay(id)).toBe(true);
  expect(await lading.follow(id)).toMatchObject({ state: "held" });
  await lading.approve(id);
  expect(await lading.follow(id)).toMatchObject({ state: "published", attempt: 2 });
  expect(await project.rows(feed)).toEqual(["1,old"]);
  expect(logged).toContain(`${id} is published.`);
});

test("an announced manifest starts a delivery, which can be extended and cancelled", async () => {
  const feed = await project.table();
  project.send(feed, numbered(1, 2), { directory: "late", tokens: false });
  await lading.announce("inbox", ["./late/manifest.xml"]);
  const [{ id }] = await lading.receipts(1);
  const { deadline } = await project.until(id, { processType: feed, deadline: expect.any(String) });
  await lading.extend(id, 7_200_000);
  await expect.poll(async () => (await lading.receipt(id)).deadline! > deadline!).toBe(true);
  await lading.cancel(id);
  expect(await lading.receipt(id)).toMatchObject({ state: "cancelled" });
});

test("a listener in this process takes a manifest", async () => {
  const feed = await project.table();
  const listener = await lading.startListener();
  project.send(feed, numbered(1, 2));
  expect(await lading.follow((await project.noticed(feed))[0]!)).toMatchObject({ state: "published" });
  await listener.stop();
});

test("a pickup gives its delivery", async () => {
  const feed = await project.table();
  project.configure({ pickups: { daily: { source: "inbox", feed, directory: "${param.day}", stableFor: "100ms" } } });
  project.write("monday/a.csv", numbered(1, 3));
  const { delivery } = await lading.pickup("daily", { params: { day: "monday" } });
  expect(await lading.follow(delivery!)).toMatchObject({ counts: { inserted: 3 } });
});

test("pieces that are put in any order are joined", async () => {
  project.configure({ transfers: { partner: { source: "inbox" } } });
  const shared = { TransferId: "t", SourceName: "joined.txt", TotalPieces: 2, StartTime: Date.now() };
  const { id } = await lading.putPiece({ properties: { ...shared, PieceNumber: 2 }, body: Buffer.from("b\n") });
  await lading.putPiece({ properties: { ...shared, PieceNumber: 1 }, body: [Buffer.from("a\n")] });
  expect(await lading.followTransfer(id)).toMatchObject({ state: "joined" });
  expect(readFileSync(join(project.inbox, "joined.txt"), "utf8")).toBe("a\nb\n");
});

test("a second worker can be started and stopped beside the first", async () => {
  const other = await connect({ settings: { taskQueue: `${project.taskQueue}-other` }, ...addresses() });
  const { stopped } = await other.startWorker();
  await other.close();
  await expect(stopped).resolves.toBeUndefined();
});

test("mistakes are LadingErrors with a code", async () => {
  await expect(connect({ settings: { feds: {} }, ...addresses() })).rejects.toMatchObject({ code: "settings" });
  await expect(lading.receipt("absent")).rejects.toBeInstanceOf(LadingError);
  for (const call of ["follow", "followTransfer", "replay", "approve", "cancel", "pickup"] as const) {
    await expect(lading[call]("absent"), call).rejects.toMatchObject({ code: "usage" });
  }
  await expect(lading.extend("absent", 1_000)).rejects.toMatchObject({ code: "usage" });
  await expect(lading.rejects("absent")[Symbol.asyncIterator]().next()).rejects.toMatchObject({ code: "usage" });
  await expect(lading.announce("inbox", ["../a.xml"])).rejects.toMatchObject({ code: "unsafe-path" });
});

test.each<[string, unknown[]]>([
  ["receipt", [{ id: "a" }]],
  ["follow", []],
  ["receipts", [-1]],
  ["extend", ["a", "2h"]],
  ["extend", ["a"]],
  ["startFiles", [[], "feed"]],
  ["startFiles", ["a.csv", "feed"]],
  ["start", ["a.xml", { check: true }]],
  ["start", ["a.xml", { startDate: new Date(NaN) }]],
  ["pickup", ["nightly", { date: new Date(0) }]],
  ["putPiece", [{ properties: {}, body: new ArrayBuffer(1) }]],
])("%s refuses the arguments %j", async (call, given) => {
  await expect(lading[call](...given)).rejects.toMatchObject({
    code: "usage",
    message: expect.stringMatching(new RegExp(`^${call}: \\S+ is wrong`)),
  });
});

test("a piece's body may be text, and one that cannot be read is refused", async () => {
  project.configure({ transfers: { partner: { source: "inbox" } } });
  const sender = await connect({ config: join(project.folder, "lading.yaml"), ...addresses() });
  onTestFinished(() => sender.close());
  const put = (PieceNumber: number, body) =>
    sender.putPiece({
      properties: { TransferId: "text", SourceName: "text.csv", PieceNumber, TotalPieces: 2, StartTime },
      body,
    });
  const StartTime = Date.now();
  await expect(put(1, [1, 2])).rejects.toMatchObject({ code: "usage" });
  await expect(put(1, createReadStream(join(project.folder, "absent")))).rejects.toThrow("cannot be read (ENOENT)");
  await put(1, "id,v\n");
  await put(2, Readable.from(["1,é\n", Buffer.from("2,b\n"), "3,c\n"]));
  expect(await sender.followTransfer("text")).toMatchObject({ state: "joined" });
  expect(readFileSync(join(project.inbox, "text.csv"), "utf8")).toBe("id,v\n1,é\n2,b\n3,c\n");
});

test("close fails the calls that wait, and those that come later", async () => {
  const manifest = project.send(await project.table(), numbered(1, 1), { tokens: false });
  const other = await connect({ config: join(project.folder, "lading.yaml"), ...addresses() });
  const { id } = await other.start(manifest);
  const following = other.follow(id).catch((error) => error);
  await other.close();
  const isClosed = { code: "usage", message: expect.stringContaining("closed") };
  expect(await following).toMatchObject(isClosed);
  await expect(other.receipt(id)).rejects.toMatchObject(isClosed);
});
