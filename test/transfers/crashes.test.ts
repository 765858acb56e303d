import { randomBytes } from "node:crypto";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import type { Step } from "../../src/activities/boundary.js";
import { transferSteps } from "../../src/activities/transfers/index.js";
import { followTransfer } from "../../src/client/transfers/follow.js";
import { putPiece } from "../../src/client/transfers/put.js";
import { LadingError, problemOf } from "../../src/domain/errors.js";
import { silentLog } from "../../src/domain/log.js";
import { loadTransferReceipt } from "../../src/postgres/transfers/receipts.js";
import type { Storage } from "../../src/storage/index.js";
import { Project } from "../support/project.js";

// No worker runs: the tests take the workflow's part, and call its steps themselves.
let project: Project;
let step: Step;
beforeAll(async () => {
  project = await Project.create({ worker: false, settings: { transfers: { partner: { source: "inbox" } } } });
  step = { ...project.services, signal: new AbortController().signal, report() {} };
});
afterAll(() => project.close());

const { collectPieces, joinPieces, failTransfer, closeTransfer } = transferSteps;
const read = (path: string) => readFileSync(join(project.inbox, path), "utf8");
const start = Date.now();
let transfers = 0;

async function append(SourceName: string, body: string) {
  const StartTime = start + ++transfers;
  const properties = { TransferId: `t${transfers}`, SourceName, PieceNumber: 1, TotalPieces: 1, StartTime };
  const { id } = await putPiece(step, {
    properties: { ...properties, TargetMode: "Append" },
    body: [Buffer.from(body)],
  });
  return { id, name: "partner", subject: SourceName, retryFor: 0 };
}
type Joining = Awaited<ReturnType<typeof append>>;

async function finish(joining: Joining, using = step) {
  while ((await collectPieces(using, joining)).state === "joining") await joinPieces(using, joining);
  return closeTransfer(using, joining);
}

/** A step that calls `atPoint` before and after everything that it changes, and in the middle of a move. */
function watchedStep(atPoint: (name: string) => Promise<void> | void): Step {
  const watched = <Subject extends object>(subject: Subject, methods: string[]): Subject => {
    const copy = Object.create(subject);
    for (const name of methods) {
      copy[name] = async (...args: unknown[]) => {
        await atPoint(`before ${name}`);
        const result = await Object.getPrototypeOf(copy)[name].apply(copy, args);
        await atPoint(`after ${name}`);
        return result;
      };
    }
    return copy;
  };
  const get = async (...args: Parameters<Step["storages"]["get"]>): Promise<Storage> =>
    watched(await step.storages.get(...args), ["write", "move", "remove"]);
  return { ...step, db: watched(step.db, ["run"]), storages: Object.assign(Object.create(step.storages), { get }) };
}

/** From the crash on, nothing more happens, as in a killed process. */
function crashingAt(isCrash: (name: string) => boolean): Step {
  let isDead = false;
  return watchedStep((name) => {
    if ((isDead ||= isCrash(name))) throw new LadingError("unreachable", "The worker is gone.");
  });
}

test.each(["old\n", ""])("an append to %j happens once, wherever the worker dies", async (old) => {
  let crashes = 0;
  for (let hasCrashed = true; hasCrashed; crashes++) {
    const name = `crash-${old.length}-${crashes}.csv`;
    if (old) for (const path of [name, `${name}.tok`]) project.write(path, old);
    const joining = await append(name, "new\n");
    let points = 0;
    hasCrashed = await finish(
      joining,
      crashingAt(() => points++ === crashes),
    ).then(
      () => false,
      () => true,
    );

    expect(await finish(joining)).toMatchObject({ state: "joined" });
    expect([read(name), read(`${name}.tok`)]).toEqual([`${old}new\n`, ""]);
    expect([project.list("pieces"), project.list(".lading/builder")]).toEqual([[], []]);
    expect((await loadTransferReceipt(step.db, joining.id)).warnings).toEqual([]);
  }
  expect(crashes).toBeGreaterThan(20);
});

test("an attempt that wakes up late, at any point, adds nothing", async () => {
  for (let stall = 0, hasStalled = true; hasStalled; stall++) {
    const name = `late-${stall}.csv`;
    project.write(name, "old\n");
    const [first, second] = [await append(name, "1\n"), await append(name, "2\n")];
    await collectPieces(step, first);
    let points = 0;
    const overtaken = watchedStep(async () => {
      if (points++ === stall) for (const joining of [first, second]) await finish(joining);
    });
    await joinPieces(overtaken, first);
    hasStalled = points > stall;
    await finish(second);
    expect(read(name)).toBe("old\n1\n2\n");
  }
});

test("transfers to one target take turns, by StartTime", async () => {
  const [first, second] = [await append("turns.csv", "1\n"), await append("turns.csv", "2\n")];
  expect(await collectPieces(step, second)).toMatchObject({
    state: "queued",
    progress: expect.stringContaining(first.id),
  });
  await collectPieces(step, first);
  expect(await collectPieces(step, second)).toMatchObject({ state: "queued" });
  await finish(first);
  await finish(second);
  expect(read("turns.csv")).toBe("1\n2\n");
});

test.each([
  ["a delivery takes the target", "taken.csv", "new\n"],
  ["someone empties the builder directory", ".lading/builder", "old\nnew\n"],
])("the file is built again if %s before the move", async (_, removed, expected) => {
  project.write("taken.csv", "old\n");
  const joining = await append("taken.csv", "new\n");
  await expect(
    finish(
      joining,
      crashingAt((point) => point === "before move"),
    ),
  ).rejects.toThrow("gone");
  rmSync(join(project.inbox, removed), { recursive: true });
  await finish(joining);
  expect(read("taken.csv")).toBe(expected);
});

test("a new file whose build is removed fails the transfer, and its pieces stay", async () => {
  const joining = await append("removed.csv", "new\n");
  const crashing = crashingAt((point) => point === "before move");
  await expect(finish(joining, crashing)).rejects.toThrow("gone");
  rmSync(join(project.inbox, ".lading/builder"), { recursive: true });

  const problem = await finish(joining).then(() => undefined, problemOf);
  expect(problem).toMatchObject({ code: "file-missing", message: expect.stringContaining("nor at removed.csv") });
  await failTransfer(step, joining, problem!);
  expect(await closeTransfer(step, joining)).toMatchObject({ state: "failed" });
  expect(project.list("pieces").filter((name) => name.startsWith("removed"))).toHaveLength(2);
});

test("a file that a delivery took before the crash was noticed is not joined again", async () => {
  const joining = await append("early.csv", "new\n");
  const crashing = crashingAt(() => existsSync(join(project.inbox, "early.csv.tok")));
  await expect(finish(joining, crashing)).rejects.toThrow("gone");
  for (const name of ["early.csv", "early.csv.tok"]) rmSync(join(project.inbox, name));

  expect(await finish(joining)).toMatchObject({ state: "joined" });
  expect(existsSync(join(project.inbox, "early.csv"))).toBe(false);
});

test("following a transfer says so when no worker is there", async () => {
  const { id } = await append("unattended.csv", "new\n");
  const stop = new AbortController();
  const log = { ...silentLog, warn: (_: object, warning: string) => stop.abort(warning) };
  await expect(followTransfer({ ...step, log }, id, stop)).rejects.toMatchObject({
    cause: expect.stringContaining("No worker is polling"),
  });
});

test("a file of many buffers comes out whole, although they are used again", async () => {
  const [old, added] = [12, 20].map((megabytes) => randomBytes(megabytes * 2 ** 19 + 1).toString("hex"));
  project.write("large.csv", old);
  await finish(await append("large.csv", added!));
  expect(read("large.csv") === old! + added!).toBe(true);
});
