import { LadingError } from "../../domain/errors.js";
import type { Feed } from "../../domain/feed.js";
import type { Sql } from "../database.js";
import { describeTable, findTable, type Table } from "./table.js";

/** One table of a delivery, with the rules that all of its feeds share. */
export interface Target {
  table: Table;
  feeds: string[];
  key: string[];
  /** Only a purge may have a key that several rows share. */
  keyIsUnique: boolean;
  version: string | null;
  appends: boolean;
  replaces: boolean;
  holdIfRemoves: number;
}

function unfit(feed: Feed, finding: string, nextStep: string): LadingError {
  return new LadingError("table-unfit", `Feed ${feed.name}: ${finding}`, nextStep);
}

export async function tableOfFeed(sql: Sql, feed: Feed): Promise<string> {
  const name = await findTable(sql, feed.table);
  if (name) return name;
  throw unfit(feed, `there is no table ${feed.table} in ${sql.server}.`, "Create it, or mend the feed's `table`.");
}

function targetOfFeed(feed: Feed, table: Table): Target {
  const key = feed.key ?? table.primaryKey;
  const into = typeof feed.otherFields === "object" ? [feed.otherFields.into] : [];
  for (const name of [...key, ...(feed.version ? [feed.version] : []), ...Object.keys(feed.columns), ...into]) {
    if (table.columns.some((column) => column.name === name)) continue;
    const known = table.columns.map((column) => column.name).join(", ");
    throw unfit(feed, `${table.name} has no column ${name}.`, `Its columns are: ${known}.`);
  }

  const appends = feed.action === "append";
  const keyIsUnique = table.uniqueKeys.some((unique) => unique.every((column) => key.includes(column)));
  if (!appends && key.length === 0) {
    throw unfit(feed, `${table.name} has no primary key.`, "Set the feed's `key`, or use `action: append`.");
  }
  if (!appends && !keyIsUnique && feed.action !== "purge") {
    const finding = `no unique index of ${table.name} covers the key (${key.join(", ")}).`;
    throw unfit(feed, finding, "Create one, so that a record means one row.");
  }
  const version = feed.version ?? null;
  if (version && !keyIsUnique) {
    const finding = `its \`version\` needs a key that means one row, and no unique index covers (${key.join(", ")}).`;
    throw unfit(feed, finding, "Purge by a unique key, or leave out `version`.");
  }
  const generated = table.columns.find(({ name, generated }) => generated && [...key, version].includes(name));
  if (generated && !appends) {
    const finding = `Postgres generates ${generated.name}, so a record cannot give it as its key or version.`;
    throw unfit(feed, finding, "Set `key` and `version` to columns that the files have.");
  }
  const replaces = feed.action === "replace";
  return { table, feeds: [feed.name], key, keyIsUnique, version, appends, replaces, holdIfRemoves: feed.holdIfRemoves };
}

function merge(target: Target, other: Target, feed: Feed): Target {
  const sameKey = target.key.toSorted().join() === other.key.toSorted().join();
  const sameVersion = !target.version || !other.version || target.version === other.version;
  if (target.appends !== other.appends || !sameVersion || !(sameKey || target.appends)) {
    const finding = `it shares ${target.table.name} with ${target.feeds.join(", ")} in one delivery, but not its key, its version or whether it appends.`;
    throw unfit(feed, finding, "Send their files under separate manifests.");
  }
  return {
    ...target,
    feeds: [...target.feeds, feed.name],
    version: target.version ?? other.version,
    replaces: target.replaces || other.replaces,
    holdIfRemoves: Math.min(target.holdIfRemoves, other.holdIfRemoves),
  };
}

/** Checks feeds against their tables, and gives one target for each table. */
export async function targetsOf(sql: Sql, feeds: Feed[]): Promise<Target[]> {
  const targets = new Map<string, Target>();
  for (const feed of feeds) {
    const name = await tableOfFeed(sql, feed);
    const known = targets.get(name);
    const own = targetOfFeed(feed, known?.table ?? (await describeTable(sql, name)));
    targets.set(name, known ? merge(known, own, feed) : own);
  }
  return [...targets.values()];
}
