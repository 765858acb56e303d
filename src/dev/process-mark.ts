import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";

/** Names one process for good. Its ID alone would not, since the system gives it to another after a crash or a boot. */
export interface ProcessMark {
  pid: number;
  started: string | undefined;
}

export function markOf(pid: number): ProcessMark {
  return { pid, started: startOf(pid) };
}

export function isRunning({ pid, started }: ProcessMark): boolean {
  return started !== undefined && startOf(pid) === started;
}

function startOf(pid: number): string | undefined {
  return process.platform === "linux" ? startFromProc(pid) : startFromPs(pid);
}

/** Slim containers have no ps, and often nothing that clears away zombies. */
function startFromProc(pid: number): string | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    const fieldsAfterName = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    const [state, ticksSinceBoot] = [fieldsAfterName[0], fieldsAfterName[19]];
    if (state === "Z") return undefined;
    return `${readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim()} ${ticksSinceBoot}`;
  } catch {
    return undefined;
  }
}

function startFromPs(pid: number): string | undefined {
  const env = { PATH: process.env.PATH, LC_ALL: "C", TZ: "UTC" };
  return spawnSync("ps", ["-o", "lstart=", "-p", String(pid)], { encoding: "utf8", env }).stdout?.trim() || undefined;
}
