import { readFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { z } from "zod";
import { LadingError } from "../domain/errors.js";
import type { Feed } from "../domain/feed.js";
import type { Settings } from "../domain/settings.js";
import { copyLoops } from "./copy-loops.js";
import { settingsDefinition, toSettings } from "./definition.js";
import { feedDefinition, toFeed } from "./feed.js";
import { mistakeOf, settingsError } from "./mistakes.js";
import { originsIn, type SettingOrigin } from "./origins.js";
import { expandVariables } from "./variables.js";
import { readYaml, type SettingsDocument } from "./yaml.js";

/** Reads a `lading.yaml`. Throws one `settings` error that lists everything wrong with it. */
export async function loadSettings(file: string): Promise<Settings> {
  return check(readYaml(await readText(file), file), file, dirname(resolve(file)));
}

export async function loadOrigins(file: string): Promise<SettingOrigin[]> {
  return originsIn(readYaml(await readText(file), file), file);
}

/** Takes the same shape as `lading.yaml`. Relative paths start at `folder`. */
export function parseSettings(raw: unknown, folder: string): Settings {
  return check({ written: raw, lineOf: () => undefined }, "settings", folder);
}

/** The feed that `name: {table: ...}` gives. */
export function defaultFeed(name: string, table: string): Feed {
  return toFeed(name, feedDefinition.parse({ table }), ".");
}

/** For editors' completion and checks. */
export function settingsJsonSchema(): Record<string, unknown> {
  return { title: "lading.yaml", ...z.toJSONSchema(settingsDefinition, { io: "input", target: "draft-7" }) };
}

function check({ written, lineOf }: SettingsDocument, origin: string, folder: string): Settings {
  const { expanded, unset } = expandVariables(written);
  const { data, error } = settingsDefinition.safeParse(expanded);
  const settings = data && toSettings(data, folder);
  const mistakes = [
    ...unset,
    ...(error?.issues ?? []).map((issue) => mistakeOf(issue, written)),
    ...(settings ? copyLoops(settings) : []),
  ];
  if (settings && mistakes.length === 0) return settings;
  throw settingsError(
    origin,
    mistakes.map((mistake) => ({ ...mistake, line: lineOf(mistake.path) })),
  );
}

async function readText(file: string): Promise<string> {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(await readFile(file));
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException;
    if (code === "ENOENT") {
      const nextStep = "Run `lading init` to write one, or name another with --config.";
      throw new LadingError("settings", `There is no settings file at ${resolve(file)}.`, nextStep);
    }
    if (code === "ERR_ENCODING_INVALID_ENCODED_DATA") {
      throw new LadingError("settings", `${file} is not UTF-8 text.`, "Save it as UTF-8.");
    }
    throw new LadingError(
      "settings",
      `${file} cannot be read (${code}).`,
      "Check that it is a file that you may read.",
      { cause },
    );
  }
}
