import type { Mistake } from "./mistakes.js";
import { isMapping, type KeyPath } from "./shapes.js";

const variable = /\$\{env\.([^}]*)\}/g;

export function variablesIn(text: string): string[] {
  return [...text.matchAll(variable)].map(([, name]) => name!);
}

/** Fills in `${env.NAME}` in every value. It runs after YAML is parsed, so a variable may hold any character. */
export function expandVariables(written: unknown): { expanded: unknown; unset: Mistake[] } {
  const unset: Mistake[] = [];

  function expandText(text: string, path: KeyPath): string {
    const missing: string[] = [];
    const expanded = text.replace(variable, (reference, name: string) => {
      if (process.env[name] === undefined) missing.push(name);
      return process.env[name] ?? reference;
    });
    if (missing.length > 0) {
      unset.push({
        path,
        message: `The environment has no ${missing.join(" and no ")}. Set it, or change this value.`,
      });
    }
    return expanded;
  }

  function expand(value: unknown, path: KeyPath): unknown {
    if (typeof value === "string") return expandText(value, path);
    if (Array.isArray(value)) return value.map((item, index) => expand(item, [...path, index]));
    if (!isMapping(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, expand(item, [...path, key])]));
  }

  return { expanded: expand(written, []), unset };
}
