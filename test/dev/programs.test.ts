import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { findProgram } from "../../src/dev/programs.js";
import { scratchFolder } from "../support/scratch.js";

const tool = { name: "tool", condaPackage: "tool-package" };
let onPath: string;
let cache: string;

beforeEach(() => {
  [onPath, cache] = [scratchFolder(), scratchFolder()];
  vi.stubEnv("PATH", onPath);
  vi.stubEnv("LADING_CACHE", cache);
  vi.spyOn(process.stderr, "write").mockReturnValue(true);
});

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

function writeProgram(folder: string, name: string, script = ""): string {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, name), `#!/bin/sh\nPATH=/usr/bin:/bin\n${script}\n`, { mode: 0o755 });
  return join(folder, name);
}

/** A conda that notes its arguments and then runs `script` with the prefix that it was given. */
function writeConda(script: string): void {
  const findPrefix = `while [ "$1" != --prefix ]; do shift; done; prefix=$2`;
  writeProgram(onPath, "mamba", `echo "$@" >> "$0.calls"; ${findPrefix}; mkdir -p "$prefix/bin"; ${script}`);
}

test("prefers PATH to the usual folders, and those to an earlier install", async () => {
  const usual = scratchFolder();
  for (const folder of [join(cache, "tool-package/bin"), usual, onPath]) {
    const path = writeProgram(folder, "tool");
    expect(await findProgram({ ...tool, folders: [usual] })).toBe(path);
  }
});

test("two installs at once leave one copy, which later calls use", async () => {
  writeConda(`cp "$0" "$prefix/bin/tool"`);
  const path = join(cache, "tool-package/bin/tool");

  expect(await Promise.all([findProgram(tool), findProgram(tool)])).toEqual([path, path]);
  expect(await findProgram(tool)).toBe(path);

  expect(existsSync(path)).toBe(true);
  expect(readdirSync(cache)).toEqual(["tool-package", expect.stringMatching(/^tool-package-/)]);
  expect(readFileSync(join(onPath, "mamba.calls"), "utf8").match(/conda-forge .* tool-package\n/g)).toHaveLength(2);
  expect(process.stderr.write).toHaveBeenCalledWith(expect.stringContaining("tool is not installed"));
});

test("every user can run an install, whatever the umask", async () => {
  writeConda(`cp "$0" "$prefix/bin/tool"; chmod -R go= "$prefix"`);
  const path = await findProgram(tool);
  expect([path, join(path, ".."), join(path, "../..")].map((part) => statSync(part).mode & 0o005)).toEqual([5, 5, 5]);
});

test("a failed install says why and leaves nothing", async () => {
  writeConda("echo no space left >&2; exit 1");
  await expect(findProgram(tool)).rejects.toThrow(/no space left[^]*Install tool and put it on PATH/);
  expect(readdirSync(cache)).toEqual([]);
});

test("without conda, uses the makers' download", async () => {
  const download = async (binFolder: string) => void writeProgram(binFolder, "tool", "# downloaded");
  expect(readFileSync(await findProgram({ ...tool, download }), "utf8")).toContain("# downloaded");
});

test("with no way to install, says what to do", async () => {
  await expect(findProgram({ ...tool, howToInstall: "Run `brew install tool`." })).rejects.toMatchObject({
    code: "usage",
    message: "The program tool is not installed. Run `brew install tool`.",
  });
});
