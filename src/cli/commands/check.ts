import run, { type RunOptions } from "./run.js";

export default function check(options: RunOptions, files: string[]): Promise<number> {
  return run({ ...options, checkOnly: true }, files);
}
