import { readFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { settingsJsonSchema } from "../../src/config/index.js";
import { load } from "./settings-file.js";

interface Schema {
  description?: string;
  default?: unknown;
  required?: string[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | false;
  anyOf?: Schema[];
  pattern?: string;
  enum?: unknown[];
}

interface Setting {
  path: string;
  schema: Schema;
  isRequired: boolean;
}

function settingsIn(parent: Schema, prefix = ""): Setting[] {
  const own = Object.entries(parent.properties ?? {}).flatMap(([key, schema]) => [
    { path: prefix + key, schema, isRequired: parent.required?.includes(key) ?? false },
    ...settingsIn(schema, `${prefix}${key}.`),
  ]);
  const entries = parent.additionalProperties ? settingsIn(parent.additionalProperties, `${prefix}NAME.`) : [];
  return [...own, ...entries, ...(parent.anyOf ?? []).flatMap((choice) => settingsIn(choice, prefix))];
}

const settings = settingsIn(settingsJsonSchema());
const reference = readFileSync(new URL("../../docs/settings.md", import.meta.url), "utf8");

/** Each row's key and default. The key is relative to each path that the heading above it names. */
function documentedDefaults(): Record<string, string> {
  const rows = reference.split(/^##+ /m).flatMap((part) => {
    const paths = [...part.slice(0, part.indexOf("\n")).matchAll(/`(.+?)`/g)].map(([, path]) => `${path}.`);
    return [...part.matchAll(/^\| `([\w.]+)` +\| (.*?) *\|/gm)].flatMap(([, key, value]) =>
      (paths.length > 0 ? paths : [""]).map((path) => [path + key, value]),
    );
  });
  return Object.fromEntries(rows);
}

function defaultOf({ schema, isRequired }: Setting): string {
  if (isRequired) return "required";
  return schema.default === undefined || typeof schema.default === "object" ? "" : `\`${schema.default}\``;
}

test("the reference lists every setting with its default, and no other", () => {
  expect(documentedDefaults()).toEqual(
    Object.fromEntries(settings.map((setting) => [setting.path, defaultOf(setting)])),
  );
});

test("the reference's example is valid", async ({ onTestFinished }) => {
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv("PARTNER_PASSWORD", "secret");
  const { sources } = await load(/```yaml\n([^]*?)```/.exec(reference)?.[1] ?? "");
  expect([...sources.keys()]).toEqual(["inbox", "partner"]);
});

test("editors get a description of every setting", () => {
  expect(settings.filter(({ schema }) => !schema.description).map(({ path }) => path)).toEqual([]);
});

test("editors accept a variable wherever they offer choices", () => {
  const withChoices = settings.filter(({ schema }) => schema.anyOf?.some((choice) => choice.enum));
  expect(withChoices.map(({ path }) => path)).toContain("feeds.NAME.action");
  for (const { schema } of withChoices) {
    expect(schema.anyOf?.some(({ pattern }) => pattern && new RegExp(pattern).test("${env.X}"))).toBe(true);
  }
});
