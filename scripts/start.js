// `npm start`: runs `lading dev` on examples/, and sends it the example deliveries that it has not had yet.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { URL } from "node:url";
import { stopWhenOrphaned, withoutServerSettings } from "../dist/dev/server-process.js";
import { exampleDeliveries, writeFilesAndManifest, writeTokens } from "./example-deliveries.js";

const inbox = "examples/inbox";
/** The example must never land in a database that the caller's environment happens to name. */
const env = withoutServerSettings(process.env);

// Ctrl-C arrives here twice, from the terminal and from npm. Detached, `lading dev` hears of it once.
const dev = spawnLading(["dev", "--sql", "examples/schema.sql", "--json"], { detached: true });
stopWhenOrphaned(dev);
dev.once("exit", (status) => process.exit(process.exitCode ?? status ?? 0));
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, stopDev);

try {
  const [readyLine] = await once(createInterface(dev.stdout), "line");
  await sendExamples();
  printNextSteps(JSON.parse(readyLine));
} catch (error) {
  if (!dev.killed) {
    console.error(error.message);
    process.exitCode = 1;
    stopDev();
  }
}

function stopDev() {
  if (!dev.killed) dev.kill("SIGINT");
}

async function sendExamples() {
  const receipts = await ask("status");
  if (receipts.length > 0) await show("status");
  for (const delivery of exampleDeliveries) {
    const receipt = receiptOf(delivery, receipts) ?? (await begin(delivery));
    if (receipt.state !== "waiting") continue;
    writeTokens(delivery, inbox);
    await show("status", receipt.id, "--wait");
  }
}

/** Drops all but the tokens, and gives the receipt once the listener has noticed the manifest. */
async function begin(delivery) {
  console.error(`\nDropping ${delivery.manifest} and its files into ${inbox} ...`);
  writeFilesAndManifest(delivery, inbox);
  for (;;) {
    const receipt = receiptOf(delivery, await ask("status"));
    if (receipt) return receipt;
  }
}

function receiptOf(delivery, receipts) {
  return receipts.find(({ manifest }) => manifest === delivery.manifest);
}

function printNextSteps({ databaseUrl, uiUrl }) {
  const address = new URL(databaseUrl);
  address.password = "***";
  console.log(`
Web UI     ${uiUrl}
Postgres   ${address}  (in full in .lading/stack.json)
Receipts   npx lading status --config examples/lading.yaml

Listening for manifests in ${inbox}. Ctrl-C stops everything.`);
}

async function ask(...args) {
  const command = spawnLading([...args, "--json"]);
  const [answer] = await Promise.all([text(command.stdout), succeeds(command, args)]);
  return JSON.parse(answer);
}

function show(...args) {
  return succeeds(spawnLading(args, { stdio: "inherit" }), args);
}

async function succeeds(command, args) {
  const [status] = await once(command, "exit");
  if (status !== 0) throw new Error(`\`lading ${args.join(" ")}\` ended with status ${status}, so the example stops.`);
}

function spawnLading(args, options) {
  const commandLine = ["dist/cli/main.js", ...args, "--config", "examples/lading.yaml"];
  return spawn(process.execPath, commandLine, { env, stdio: ["ignore", "pipe", "inherit"], ...options });
}
