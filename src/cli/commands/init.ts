import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { parseSettings } from "../../config/index.js";
import { exampleTable, starterSettings, type StarterTable } from "../../config/starter.js";
import { addressesNear } from "../../dev/addresses.js";
import { hasCode, LadingError } from "../../domain/errors.js";
import { printable } from "../../domain/text.js";
import { formatCount } from "../../domain/units.js";
import { describeTable, findTable } from "../../postgres/catalog/table.js";
import { createTableStatement } from "../../postgres/create-table.js";
import { Database } from "../../postgres/database.js";
import { proposeTable } from "../../proposal/index.js";
import { snakeCase } from "../../proposal/names.js";
import type { GlobalOptions } from "../options.js";

interface InitOptions extends GlobalOptions {
  table?: string;
  from?: string;
  encoding?: string;
}

interface Start {
  table: StarterTable;
  createTable?: string;
  nextStep: string;
}

async function fromTable(name: string, { config }: InitOptions): Promise<Start> {
  const db = new Database(addressesNear(config).databaseUrl, 1);
  try {
    const found = await findTable(db, name);
    if (!found) {
      const nextStep = "A view will not do. Create it, or have one proposed with: lading init --from FILE";
      throw new LadingError("usage", `There is no table ${name} in ${db.server}.`, nextStep);
    }
    const { columns, primaryKey, uniqueKeys } = await describeTable(db, found);
    const keyIsPrimary = primaryKey.length > 0;
    const key = keyIsPrimary ? primaryKey : (uniqueKeys[0] ?? []);
    const described = columns.map((column) => ({ name: column.name, type: column.baseType }));
    const feed = snakeCase(name);
    return {
      table: { name, feed, columns: described, key, keyIsPrimary },
      nextStep: `Start \`lading worker\`, and then: lading run FILE --feed ${feed}`,
    };
  } finally {
    await db.close();
  }
}

async function fromFile(file: string, { table, encoding }: InitOptions): Promise<Start> {
  const name = table ?? snakeCase(basename(file).split(".")[0]!);
  const feed = snakeCase(name);
  const { feeds } = parseSettings({ feeds: { [feed]: { table: name, encoding } } }, ".");
  const {
    unreadable,
    headerLine = 1,
    ...proposal
  } = await proposeTable(file, feeds.get(feed)!).catch((error: unknown) => {
    if (!hasCode(error, "wrong-encoding")) throw error;
    throw new LadingError(error.code, error.message, "Here, give it with --encoding.");
  });
  if (headerLine > 1) {
    console.error(`Line ${headerLine} is taken for the header, and what is above it for titles. Check the names.`);
  }
  if (unreadable > 0) {
    console.error(`No table would take ${formatCount(unreadable)} of the records. \`lading check\` will say why.`);
  }
  return {
    table: { ...proposal, name, feed, keyIsPrimary: true },
    createTable: createTableStatement(name, proposal.columns, proposal.key),
    nextStep: `Save the statement as schema.sql, start \`lading dev --sql schema.sql\`, and then: lading run ${file} --feed ${feed}`,
  };
}

function startOf(options: InitOptions): Promise<Start> | Start {
  if (options.from !== undefined) return fromFile(options.from, options);
  if (options.table !== undefined) return fromTable(options.table, options);
  return { table: exampleTable, nextStep: "Put your table's name in it, and then: lading dev" };
}

/** Gives false, and leaves it as it is, if there is such a file. */
async function writeSettings({ config, encoding }: InitOptions, table: StarterTable): Promise<boolean> {
  if (existsSync(config)) return false;
  const folder = dirname(resolve(config));
  try {
    await mkdir(join(folder, "inbox"), { recursive: true });
    await writeFile(config, starterSettings({ ...table, encoding }, folder), { flag: "wx" });
    return true;
  } catch (error) {
    const finding = `${config} and its inbox cannot be written (${(error as NodeJS.ErrnoException).code}).`;
    throw new LadingError("usage", finding, "Name another place with --config.");
  }
}

export default async function init(options: InitOptions): Promise<void> {
  const { config, from, json } = options;
  const isThere = `${config} is there already, and was left as it is.`;
  // A proposal is still of use to someone who has settings.
  if (from === undefined && existsSync(config)) throw new LadingError("usage", isThere, "Name another with --config.");

  const { table, createTable = null, nextStep } = await startOf(options);
  const written = await writeSettings(options, table);
  if (json) return console.log(JSON.stringify({ config, written, feed: table.feed, createTable }, null, 2));
  if (createTable) console.log(createTable);
  console.error(printable(written ? `Wrote ${config}. ${nextStep}` : isThere));
}
