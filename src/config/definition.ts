import type { z } from "zod";
import type { Settings } from "../domain/settings.js";
import { feedDefinition, toFeed } from "./feed.js";
import { pickupDefinition } from "./pickup.js";
import { isMapping, named, section, type KeyPath, type Report } from "./shapes.js";
import { sourceDefinition, toSource } from "./source.js";
import { hintFor } from "./spelling.js";
import { transferDefinition } from "./transfer.js";
import { duration, httpUrl, text } from "./values.js";

const shape = {
  taskQueue: text.prefault("lading").describe("The Temporal task queue that workers and commands share."),
  notify: httpUrl.optional().describe("Gets a JSON POST for each failed, held or overdue delivery."),
  keepRejects: duration(0).prefault("30d").describe("How long rejects are kept, and the records of a failed copy."),
  sources: named(sourceDefinition).prefault({}).describe("The places where files land, by name."),
  feeds: named(feedDefinition).prefault({}).describe("The rules for each processType."),
  pickups: named(pickupDefinition).prefault({}).describe("Rules that select files which have no manifest, by name."),
  transfers: named(transferDefinition).prefault({}).describe("Rules for files that arrive in pieces, by name."),
};

type Values = z.output<z.ZodObject<typeof shape>>;

/** The one definition of `lading.yaml`: it checks the file, fills in defaults and yields the JSON Schema. */
export const settingsDefinition = section(shape, checkReferences);

function checkReferences(values: Partial<Values>, report: Report): void {
  const refersTo = (kind: "source" | "feed", name: unknown, path: KeyPath): void => {
    const known = entriesOf<unknown>(values[`${kind}s`]).map(([name]) => name);
    if (typeof name === "string" && !known.includes(name)) {
      report(path, `There is no ${kind} named ${name}. ${hintFor(name, known)}`);
    }
  };
  for (const [name, { feeds = [] }] of entriesOf(values.sources)) {
    for (const [index, feed] of feeds.entries()) refersTo("feed", feed, ["sources", name, "feeds", index]);
  }
  for (const [name, { source, feed }] of entriesOf(values.pickups)) {
    refersTo("source", source, ["pickups", name, "source"]);
    refersTo("feed", feed, ["pickups", name, "feed"]);
    if (typeof source === "string" && new Map(entriesOf(values.sources)).get(source)?.feeds?.includes(feed) === false) {
      report(["pickups", name, "feed"], `Source ${source} may not deliver this feed. Add it to the source's feeds.`);
    }
  }
  for (const [name, { source }] of entriesOf(values.transfers)) {
    refersTo("source", source, ["transfers", name, "source"]);
  }
}

/** A group that was refused reaches the cross-checks as it was written, in any shape. */
function entriesOf<Entry>(group: Record<string, Entry> | undefined): [string, Entry][] {
  return isMapping(group) ? Object.entries(group) : [];
}

export function toSettings({ sources, feeds, pickups, transfers, ...general }: Values, folder: string): Settings {
  return {
    ...general,
    sources: byName(sources, (name, source) => toSource(name, source, folder)),
    feeds: byName(feeds, (name, feed) => toFeed(name, feed, folder)),
    pickups: byName(pickups, (name, pickup) => ({ name, ...pickup })),
    transfers: byName(transfers, (name, transfer) => ({ name, ...transfer })),
  };
}

function byName<From, To>(entries: Record<string, From>, convert: (name: string, entry: From) => To): Map<string, To> {
  return new Map(Object.entries(entries).map(([name, entry]) => [name, convert(name, entry)]));
}
