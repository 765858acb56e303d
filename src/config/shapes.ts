import { z } from "zod";
import { hintFor } from "./spelling.js";

export type KeyPath = readonly PropertyKey[];

/** Notes that the setting at `path`, within the section being checked, conflicts with another. */
export type Report = (path: KeyPath, message: string) => void;

export interface ScalarRule<T> {
  /** Completes "Expected ...". */
  expected: string;
  /** Gives undefined for text that does not fit. */
  read: (text: string) => T | undefined;
  /** What editors offer. */
  choices?: readonly (string | boolean)[];
  /** A value that may hold a secret is never quoted in a message. */
  secret?: boolean;
}

export function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Date);
}

/** One value, read from its text, since any value may come from `${env.NAME}`. */
export function scalar<T>({ expected, read, choices, secret }: ScalarRule<T>): z.ZodType<T> {
  const json = choices
    ? { anyOf: [{ enum: choices }, { type: "string", pattern: "\\$\\{env\\." }] }
    : { type: ["string", "number", "boolean"] };
  return z
    .unknown()
    .meta(json)
    .transform((input, context): T => {
      const isScalar = typeof input === "string" || typeof input === "number" || typeof input === "boolean";
      const value = isScalar ? read(String(input)) : undefined;
      if (value !== undefined) return value;
      const message = `${input === undefined ? "This setting is required. " : ""}Expected ${expected}.`;
      context.addIssue({ code: "custom", message, params: { quotable: isScalar && !secret } });
      return z.NEVER;
    });
}

/** A list of at least one item, which may be written as a single value. */
export function list<T>(item: z.ZodType<T>, split = (text: string): string[] => [text]): z.ZodType<T[]> {
  const asList = (input: unknown): unknown => {
    if (typeof input === "string") return split(input);
    return Array.isArray(input) ? input : [input];
  };
  return z
    .preprocess(asList, z.array(item).min(1, "Expected at least one value."))
    .meta({ type: ["array", "string", "number", "boolean"] });
}

/** Entries under names that the user chooses. */
export function named<T>(entry: z.ZodType<T>): z.ZodType<Record<string, T>> {
  return z.record(z.string(), entry, "Expected `name: value` entries.");
}

/**
 * A group of known settings, in which a key without a value is unset.
 * `crossCheck` runs even when some values are wrong, so that one pass finds every problem.
 */
export function section<Shape extends Record<string, z.ZodType>>(
  shape: Shape,
  crossCheck?: (values: Partial<z.output<z.ZodObject<Shape>>>, report: Report) => void,
): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const known = Object.keys(shape);
  const settings = z
    .object(shape, `Expected \`key: value\` settings, such as ${known[0]}.`)
    .superRefine(
      (values, context) =>
        crossCheck?.(values, (path, message) => context.addIssue({ code: "custom", path: [...path], message })),
      { when: ({ value }) => isMapping(value) },
    );
  const described = settings.meta({ additionalProperties: false });

  return z.preprocess((input, context) => {
    if (!isMapping(input)) return input ?? {};
    for (const key of Object.keys(input).filter((key) => !known.includes(key))) {
      // Of all issues, this kind alone lets zod go on to check the other keys.
      context.addIssue({ code: "unrecognized_keys", keys: [key], message: hintFor(key, known) });
    }
    return Object.fromEntries(Object.entries(input).filter(([, value]) => value !== null));
  }, described);
}
