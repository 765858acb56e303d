import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Client, Connection } from "@temporalio/client";
import { expect, onTestFinished, test } from "vitest";
import { isRunning } from "../../src/dev/process-mark.js";
import { runningStack, type StackAddresses } from "../../src/dev/stack-file.js";
import { startStack } from "../../src/dev/stack.js";
import { queryOnce } from "../support/database.js";
import { scratchFolder } from "../support/scratch.js";

async function start(folder: string) {
  const { stop, ...addresses } = await startStack(folder);
  onTestFinished(stop);
  return { stop, addresses };
}

async function startInAnotherProcess(folder: string) {
  const code = `import { startStack } from "./src/dev/stack.ts"; console.log(JSON.stringify(await startStack(process.argv[1])));`;
  const owner = spawn(process.execPath, ["--import=tsx", "--input-type=module", "--eval", code, folder], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  onTestFinished(() => void owner.kill());
  const [line] = await once(createInterface(owner.stdout), "line");
  return { owner, addresses: JSON.parse(line) as StackAddresses };
}

async function withTemporal<Result>(address: string, use: (client: Client) => Promise<Result>) {
  const connection = await Connection.connect({ address });
  return use(new Client({ connection })).finally(() => connection.close());
}

function serversIn(folder: string) {
  const markOf = (server: string) => JSON.parse(readFileSync(join(folder, ".lading", server, "process.json"), "utf8"));
  return ["postgres", "temporal"].map(markOf);
}

async function leaveTraces({ databaseUrl, temporalAddress }: StackAddresses) {
  await queryOnce(databaseUrl, "create table kept as select 1 as one");
  await withTemporal(temporalAddress, (client) =>
    client.workflow.start("kept", { workflowId: "kept", taskQueue: "none" }),
  );
}

async function expectTraces({ databaseUrl, temporalAddress }: StackAddresses) {
  expect(await queryOnce(databaseUrl, "table kept")).toEqual([{ one: 1 }]);
  const workflow = await withTemporal(temporalAddress, (client) => client.workflow.getHandle("kept").describe());
  expect(workflow.status.name).toBe("RUNNING");
}

test("is found while it runs, and comes back with the same addresses and data", async () => {
  const folder = scratchFolder();
  expect(runningStack(folder)).toBeUndefined();

  const first = await start(folder);
  expect(runningStack(folder)).toEqual(first.addresses);
  expect((await fetch(first.addresses.uiUrl)).status).toBe(200);
  expect(readFileSync(join(folder, ".lading/.gitignore"), "utf8")).toBe("*\n");
  await leaveTraces(first.addresses);

  await first.stop();
  expect(runningStack(folder)).toBeUndefined();
  expect(serversIn(folder).filter(isRunning)).toEqual([]);

  expect((await start(folder)).addresses).toEqual(first.addresses);
  await expectTraces(first.addresses);
});

test("moves to another port when its last one is taken", async () => {
  const folder = scratchFolder();
  const first = await start(folder);
  await first.stop();
  const squatter = createServer().listen(Number(new URL(first.addresses.uiUrl).port), "127.0.0.1");
  onTestFinished(() => void squatter.close());

  const { addresses } = await start(folder);
  expect(addresses.uiUrl).not.toBe(first.addresses.uiUrl);
  expect(addresses.databaseUrl).toBe(first.addresses.databaseUrl);
});

test("refuses a second start in the same folder, and leaves the first running", async () => {
  const folder = scratchFolder();
  const { addresses } = await start(folder);

  await expect(startStack(folder)).rejects.toThrow(`already running in ${folder}, as process ${process.pid}.`);
  expect(runningStack(folder)).toEqual(addresses);
  expect(serversIn(folder).every(isRunning)).toBe(true);
});

test.each(["SIGINT", "SIGKILL"] as const)("leaves no server behind when its process gets %s", async (signal) => {
  const folder = scratchFolder();
  const { owner } = await startInAnotherProcess(folder);
  expect(serversIn(folder).every(isRunning)).toBe(true);

  owner.kill(signal);
  await expect.poll(() => serversIn(folder).filter(isRunning)).toEqual([]);
  expect(runningStack(folder)).toBeUndefined();
});

test("recovers at once after it and both servers were killed", async () => {
  const folder = scratchFolder();
  const { owner, addresses } = await startInAnotherProcess(folder);
  await leaveTraces(addresses);

  for (const { pid } of serversIn(folder)) process.kill(pid, "SIGKILL");
  owner.kill("SIGKILL");
  await once(owner, "exit");

  await expectTraces((await start(folder)).addresses);
});
