import { isMapping, type KeyPath } from "./shapes.js";
import { variablesIn } from "./variables.js";
import type { SettingsDocument } from "./yaml.js";

/** Where a setting came from. */
export interface SettingOrigin {
  setting: string;
  /** Only where it is sure to hold no secret. */
  value?: string;
  from: string;
}

/** Every setting that a file writes, with its line and the variables that it reads. The others have their defaults. */
export function originsIn({ written, lineOf }: SettingsDocument, file: string): SettingOrigin[] {
  function below(value: unknown, path: KeyPath): SettingOrigin[] {
    if (value === null) return [];
    if (isMapping(value)) return Object.entries(value).flatMap(([key, item]) => below(item, [...path, key]));
    const variables = variablesIn(JSON.stringify(value));
    const line = `${file}:${lineOf(path)}`;
    return [{ setting: path.join("."), from: variables.length > 0 ? `${variables.join(", ")}, by ${line}` : line }];
  }
  return below(written ?? null, []);
}
