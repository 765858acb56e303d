// Builds dist/. With --if-stale, only if an input has changed since the last build that succeeded.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const builtFrom = "dist/.built-from";

const inputs = fingerprintOfInputs();
const isFresh = existsSync(builtFrom) && readFileSync(builtFrom, "utf8") === inputs;

if (!(isFresh && process.argv.includes("--if-stale"))) {
  console.error("Building ...");
  rmSync(builtFrom, { force: true });
  runNode("node_modules/typescript/bin/tsc");
  runNode("dist/bundle-workflows.js");
  runNode("dist/write-json-schema.js");
  chmodSync("dist/cli/main.js", 0o755);
  writeFileSync(builtFrom, inputs);
}

function fingerprintOfInputs() {
  const sources = readdirSync("src", { recursive: true }).map((name) => join("src", name));
  const files = [...sources.sort(), "tsconfig.json", "package-lock.json"].filter((path) => statSync(path).isFile());
  const hash = createHash("sha256");
  for (const path of files) hash.update(path).update(readFileSync(path));
  return hash.digest("hex");
}

/** Standard output stays clean, because `npm pack` prints its result there. */
function runNode(script) {
  const { status } = spawnSync(process.execPath, [script], { stdio: ["ignore", process.stderr, process.stderr] });
  if (status !== 0) process.exit(status ?? 1);
}
