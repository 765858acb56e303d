import { Temporal } from "../client/temporal.js";
import type { Addresses } from "../config/environment.js";
import { loadOrigins, loadSettings } from "../config/index.js";
import type { SettingOrigin } from "../config/origins.js";
import type { Settings } from "../domain/settings.js";
import { Database, type Sql } from "../postgres/database.js";
import { schemaVersion } from "../postgres/migrate.js";
import { Storages } from "../storage/index.js";
import { postgresOrigin, temporalOrigins } from "./connections.js";
import { examine, type Finding, type Result } from "./findings.js";
import { checkCopyTo, checkDecryption, checkSource } from "./places.js";
import { checkPostgres, checkSchema, checkTable } from "./postgres.js";
import { checkSearchAttributes, checkTemporal, checkWorkers } from "./temporal.js";

export interface Diagnosis {
  settings: SettingOrigin[];
  findings: Finding[];
}

/** Runs a check only if the one that it builds on has passed. */
function after(first: Finding, subject: string, check: () => Promise<Result>): Promise<Finding> {
  const skip = (): Promise<Result> => Promise.resolve({ skipped: `Mend ${first.subject} first.` });
  return examine(subject, first.verdict === "ok" ? check : skip);
}

async function examineTemporal(temporal: Temporal, settings: Settings | undefined): Promise<Finding[]> {
  const server = await examine("Temporal", () => checkTemporal(temporal));
  const attributes = await after(server, "search attributes", () => checkSearchAttributes(temporal));
  if (!settings) return [server, attributes];
  return [server, attributes, await after(server, "workers", () => checkWorkers(temporal, settings.taskQueue))];
}

async function examineData(db: Sql, storages: Storages, settings: Settings | undefined): Promise<Finding[]> {
  const server = await examine("Postgres", () => checkPostgres(db));
  const schema = await after(server, "Lading's schema", () => checkSchema(db));
  if (!settings) return [server, schema];
  const receipts = schema.verdict === "ok" && (await schemaVersion(db)) > 0 ? db : undefined;

  const sources = [...settings.sources.values()].map((source) =>
    examine(`source ${source.name}`, () => checkSource(settings, storages, source, receipts)),
  );
  const feeds = [...settings.feeds.values()].flatMap((feed) => {
    const { name, decrypt, copyTo } = feed;
    return [
      after(server, `feed ${name}`, () => checkTable(db, feed)),
      ...(decrypt ? [examine(`decrypt of ${name}`, () => checkDecryption(decrypt))] : []),
      ...(copyTo ? [examine(`copyTo of ${name}`, () => checkCopyTo(storages, copyTo))] : []),
    ];
  });
  return [server, schema, ...(await Promise.all([...sources, ...feeds]))];
}

/** Looks at everything that a delivery needs. It opens its own connections, since `openServices` would migrate. */
export async function diagnose(config: string, addresses: Addresses): Promise<Diagnosis> {
  let settings: Settings | undefined;
  const file = await examine("settings", async () => {
    settings = await loadSettings(config);
    return `${config} is valid.`;
  });

  const db = new Database(addresses.databaseUrl, 4);
  const temporal = new Temporal(addresses);
  const storages = new Storages();
  try {
    const findings = await Promise.all([examineTemporal(temporal, settings), examineData(db, storages, settings)]);
    // Whatever keeps these from being read is among the findings.
    const origins = [temporalOrigins(addresses, temporal), loadOrigins(config)].map((some) => some.catch(() => []));
    return {
      settings: [postgresOrigin(addresses, db), ...(await Promise.all(origins)).flat()],
      findings: [file, ...findings.flat()],
    };
  } finally {
    await Promise.all([db.close(), temporal.close(), storages.close()]);
  }
}
