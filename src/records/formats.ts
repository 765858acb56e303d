import type { Feed, Format as FormatName } from "../domain/feed.js";
import { csv } from "./csv/index.js";
import type { Format } from "./format.js";
import { json } from "./json/index.js";

export function formatNameOf(name: string, feed: Feed): FormatName {
  if (feed.format) return feed.format;
  if (/\.(json|jsonl|ndjson)$/i.test(name)) return "json";
  return /\.(parquet|parq|pq)$/i.test(name) ? "parquet" : "csv";
}

export async function loadFormat(name: FormatName): Promise<Format> {
  return name === "parquet" ? (await import("./parquet/index.js")).parquet : { csv, json }[name];
}
