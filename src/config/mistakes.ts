import type { z } from "zod";
import { LadingError } from "../domain/errors.js";
import { isMapping, type KeyPath } from "./shapes.js";

/** Something wrong in the settings. Its message holds no secret. */
export interface Mistake {
  path: KeyPath;
  message: string;
  line?: number;
  /** The last key of the path may be part of a secret. */
  hidesKey?: boolean;
}

/** @param written The settings before `${env.NAME}` was expanded, so that no variable's value is ever quoted. */
export function mistakeOf(issue: z.core.$ZodIssue, written: unknown): Mistake {
  const { path, message } = issue;
  if (issue.code === "unrecognized_keys") {
    const keyPath = [...path, ...issue.keys];
    if (valueAt(written, keyPath) !== null) return { path: keyPath, message: `Unknown setting. ${message}` };
    // In {password: a,b} and {password:ab}, YAML makes a key with no value out of the secret.
    const advice = "A colon needs a space after it, and a value that holds a comma needs quotes.";
    return { path: keyPath, hidesKey: true, message: `A key here is unknown and has no value. ${message} ${advice}` };
  }
  const found = issue.code === "custom" && issue.params?.quotable ? valueAt(written, path) : undefined;
  return { path, message: found === undefined ? message : `${message} Found ${JSON.stringify(found)}.` };
}

/** One error for all of them, in the order of the file. A setting's first mistake explains its others. */
export function settingsError(origin: string, mistakes: Mistake[]): LadingError {
  const lines = mistakes
    .map(({ path, hidesKey, ...rest }) => ({ key: (hidesKey ? path.slice(0, -1) : path).join("."), ...rest }))
    .filter(({ key, line }, index, all) => all.findIndex((other) => other.key === key && other.line === line) === index)
    .sort((a, b) => (a.line ?? 0) - (b.line ?? 0))
    .map(({ key, line, message }) => [line ? `${origin}:${line}` : origin, key, message].filter(Boolean).join(": "));
  const heading = lines.length > 1 ? [`The settings have ${lines.length} problems.`] : [];
  return new LadingError("settings", [...heading, ...lines].join("\n  "));
}

function valueAt(root: unknown, path: KeyPath): unknown {
  return path.reduce<unknown>((value, key) => {
    if (Array.isArray(value)) return value[Number(key)];
    return isMapping(value) ? value[String(key)] : undefined;
  }, root);
}
