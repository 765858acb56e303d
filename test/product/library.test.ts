import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, inject, test } from "vitest";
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
