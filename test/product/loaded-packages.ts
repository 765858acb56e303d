import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { scratchFolder } from "../support/scratch.js";

const moduleOf = (code: string): string => `data:text/javascript,${encodeURIComponent(code)}`;

/** The packages that Node imports while it runs with these arguments. */
export async function packagesLoadedBy(...args: string[]): Promise<string[]> {
  const list = join(scratchFolder(), "loaded");
  const hooks = moduleOf(`import { appendFileSync } from "node:fs";
    export const load = (url, context, next) => (appendFileSync(${JSON.stringify(list)}, url + "\\n"), next(url, context));`);
  const registration = moduleOf(`import { register } from "node:module"; register(${JSON.stringify(hooks)});`);
  await promisify(execFile)(process.execPath, ["--import", registration, ...args]);
  const names = readFileSync(list, "utf8").matchAll(/.*node_modules\/((?:@[^/]+\/)?[^/]+)/g);
  return [...new Set([...names].map(([, name]) => name!))];
}
