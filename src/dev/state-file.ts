import { readFileSync, renameSync, writeFileSync } from "node:fs";

/** What an earlier start noted down, unless there was none or a crash has damaged the note. */
export function readStateFile<State>(path: string): State | undefined {
  try {
    return JSON.parse(readFileSync(path, "utf8")) as State;
  } catch {
    return undefined;
  }
}

/** Readers see all of it or none. Only the owner may read it, since it can hold a password. */
export function writeStateFile(path: string, state: object): void {
  const draft = `${path}.${process.pid}`;
  writeFileSync(draft, JSON.stringify(state, null, 2), { mode: 0o600 });
  renameSync(draft, path);
}
