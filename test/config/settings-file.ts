import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { loadSettings } from "../../src/config/index.js";
import { hasCode } from "../../src/domain/errors.js";
import type { Settings } from "../../src/domain/settings.js";

/** Writes a `lading.yaml` in a folder that lasts as long as the test. */
export async function settingsFile(content: string | Buffer): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), "lading-settings-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  await writeFile(join(folder, "lading.yaml"), content);
  return join(folder, "lading.yaml");
}

export async function load(yaml: string): Promise<Settings> {
  return loadSettings(await settingsFile(yaml));
}

/** The message with which the settings are refused, without the file's folder. */
export async function refusal(yaml: string | Buffer): Promise<string> {
  const file = await settingsFile(yaml);
  try {
    await loadSettings(file);
  } catch (error) {
    if (hasCode(error, "settings")) return error.message.replaceAll(file, "lading.yaml");
    throw error;
  }
  throw new Error("The settings were accepted.");
}
