// Installs the dependencies, unless exactly those of the lock file are there. Uses nothing but Node, for that reason.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";

const packagesIn = (lockFile) => (existsSync(lockFile) ? JSON.parse(readFileSync(lockFile, "utf8")).packages : {});

const installed = packagesIn("node_modules/.package-lock.json");
const isMissing = ([path, wanted]) => path !== "" && !wanted.optional && installed[path]?.version !== wanted.version;

if (Object.entries(packagesIn("package-lock.json")).some(isMissing)) {
  console.error("Installing dependencies ...");
  const args = ["ci", "--include=dev", "--no-audit", "--no-fund", "--loglevel=error"];
  process.exitCode = spawnSync("npm", args, { stdio: ["ignore", process.stderr, process.stderr] }).status ?? 1;
}
