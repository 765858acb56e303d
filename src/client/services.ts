import type { Addresses } from "../config/environment.js";
import type { Log } from "../domain/log.js";
import type { Settings } from "../domain/settings.js";
import { Database } from "../postgres/database.js";
import { migrate } from "../postgres/migrate.js";
import { Storages } from "../storage/index.js";
import { Temporal } from "./temporal.js";

/** Everything outside the process. */
export interface Services {
  settings(): Promise<Settings>;
  db: Database;
  temporal: Temporal;
  storages: Storages;
  log: Log;
  close(): Promise<void>;
}

export interface ServiceOptions extends Addresses, Pick<Services, "settings" | "log"> {
  /** The most connections to Postgres. They are opened only as they are needed. */
  connections: number;
}

/** Creates or migrates Lading's schema. Temporal and the sources are not contacted until they are needed. */
export async function openServices(options: ServiceOptions): Promise<Services> {
  const db = new Database(options.databaseUrl, options.connections);
  const temporal = new Temporal(options);
  const storages = new Storages();
  const close = async (): Promise<void> => void (await Promise.all([db.close(), temporal.close(), storages.close()]));
  try {
    await migrate(db);
  } catch (error) {
    await close();
    throw error;
  }
  return { settings: options.settings, log: options.log, db, temporal, storages, close };
}
