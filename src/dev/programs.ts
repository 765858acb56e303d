import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { accessSync, constants, existsSync, statSync } from "node:fs";
import { chmod, mkdir, rm, symlink } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, delimiter, join, resolve } from "node:path";
import { promisify } from "node:util";
import { LadingError } from "../domain/errors.js";

export interface Program {
  name: string;
  condaPackage: string;
  /** Where it usually lies when it is not on PATH, best first. */
  folders?: string[];
  /** Its makers' own way to put it into `binFolder`, for machines that have no conda. */
  download?: (binFolder: string) => Promise<void>;
  /** What to tell a user who has to install it. */
  howToInstall?: string;
}

type Install = (prefix: string) => Promise<unknown>;

export const runProgram = promisify(execFile);

/** The path of a program: on PATH, in its usual folders or in Lading's cache, where it is installed if need be. */
export async function findProgram(program: Program): Promise<string> {
  const prefix = join(cacheFolder(), program.condaPackage);
  const found = lookIn([...foldersOnPath(), ...(program.folders ?? []), join(prefix, "bin")], program.name);
  if (found) return found;

  const nextStep = program.howToInstall ?? `Install ${program.name} and put it on PATH.`;
  const install = fromCondaForge(program) ?? fromItsMakers(program);
  if (!install) throw new LadingError("usage", `The program ${program.name} is not installed.`, nextStep);

  process.stderr.write(`${program.name} is not installed. Installing it, once, into ${prefix} ...\n`);
  try {
    await installAtomically(prefix, program.name, install);
  } catch (cause) {
    const reason = (cause as Error).message.trim();
    throw new LadingError("usage", `${program.name} could not be installed: "${reason}".`, nextStep, { cause });
  }
  return join(prefix, "bin", program.name);
}

/** Root's programs lie outside its home, which the user who runs Postgres on its behalf cannot enter. */
function cacheFolder(): string {
  if (process.env.LADING_CACHE) return resolve(process.env.LADING_CACHE);
  if (process.getuid?.() === 0) return "/var/cache/lading";
  return join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "lading");
}

function fromCondaForge({ condaPackage }: Program): Install | undefined {
  const conda = ["micromamba", "mamba", "conda"].map((name) => lookIn(foldersOnPath(), name)).find(Boolean);
  if (!conda) return undefined;
  const options = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge"];
  return (prefix) => runProgram(conda, ["create", ...options, "--prefix", prefix, condaPackage]);
}

function fromItsMakers({ download }: Program): Install | undefined {
  if (!download) return undefined;
  return async (prefix) => {
    await mkdir(join(prefix, "bin"), { recursive: true });
    await download(join(prefix, "bin"));
  };
}

/**
 * Conda writes its prefix into the programs, so an install cannot be renamed into place. Each process fills a folder of
 * its own, and the first to finish links to it. Nobody sees half an install, and there is no lock to go stale.
 */
async function installAtomically(prefix: string, name: string, install: Install): Promise<void> {
  const ownFolder = `${prefix}-${randomUUID().slice(0, 8)}`;
  if (await mkdir(cacheFolder(), { recursive: true })) await chmod(cacheFolder(), 0o755);
  try {
    await install(ownFolder);
    accessSync(join(ownFolder, "bin", name), constants.X_OK);
    // Whatever the umask, another user may have to run it.
    await runProgram("/bin/chmod", ["-R", "a+rX", ownFolder]);
    await symlink(basename(ownFolder), prefix);
  } catch (error) {
    await rm(ownFolder, { recursive: true, force: true });
    if (!existsSync(join(prefix, "bin", name))) throw error;
  }
}

function foldersOnPath(): string[] {
  return (process.env.PATH ?? "").split(delimiter).filter(Boolean);
}

function lookIn(folders: string[], name: string): string | undefined {
  return folders.map((folder) => resolve(folder, name)).find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
