import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { exitStatuses } from "../../src/cli/exit.js";
import { program } from "../../src/cli/program.js";
import { errorKinds } from "../../src/domain/errors.js";
import { Database } from "../../src/postgres/database.js";
import { migrate } from "../../src/postgres/migrate.js";
import { freshDatabase } from "../support/database.js";

const pages = [
  "README.md",
  ...readdirSync("docs")
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const read = (page: string) => readFileSync(page, "utf8");
const manual = pages.map(read).join("\n");

test("every command is in the reference, and every option in the manual", () => {
  const missing = program.commands.flatMap((command) => [
    ...(new RegExp(`^\\| [^|]*\`${command.name()}[ \`]`, "m").test(read("docs/commands.md")) ? [] : [command.name()]),
    ...command.options.filter(({ long }) => !manual.includes(long!)).map(({ long }) => `${command.name()} ${long}`),
  ]);
  expect(missing).toEqual([]);
});

test("every error code stands under its exit status, and has a remedy", () => {
  for (const [code, kind] of Object.entries(errorKinds)) {
    expect(read("docs/commands.md")).toMatch(new RegExp(`^\\| ${exitStatuses[kind]} .*\`${code}\``, "m"));
    expect(read("docs/operating.md")).toContain(`\`${code}\``);
  }
});

test("every column of every view is documented", async () => {
  const database = await freshDatabase();
  const db = new Database(database.url, 1);
  await migrate(db);
  await db.close();
  const columns = await database.query(
    "select table_name as view, column_name as name from information_schema.columns where table_schema = 'lading' and table_name !~ '^_'",
  );
  await database.drop();
  const isDocumented = ({ view, name }) =>
    pages.map(read).some((page) => page.includes(`lading.${view}`) && page.includes(`\`${name}\``));
  expect(columns.length).toBeGreaterThan(40);
  expect(columns.filter((column) => !isDocumented(column))).toEqual([]);
});

test("every link between pages leads somewhere", () => {
  const links = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!http)([^)#]+)/g)].map(([, target]) => join(dirname(page), target)),
  );
  expect(links.filter((link) => !existsSync(link))).toEqual([]);
});
