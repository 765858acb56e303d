import { z } from "zod";
import type { Feed } from "../domain/feed.js";
import type { FeedSettings } from "../domain/settings.js";
import { csvDefinition } from "./csv.js";
import { checkLocation, locationShape, withLocation } from "./location.js";
import { keyFile, localPath } from "./path-values.js";
import { list, named, scalar, section, type Report } from "./shapes.js";
import {
  anyText,
  duration,
  encoding,
  names,
  oneOf,
  readCount,
  readShare,
  schedule,
  secret,
  share,
  size,
  text,
  timeZone,
} from "./values.js";

const maxBlockSize = 256 * 1024 * 1024;

const maxRejects = scalar<Feed["maxRejects"]>({
  expected: "a number of records, or a share such as 0.1%",
  read: (text) => {
    const count = readCount(text);
    if (count !== undefined) return { count };
    const share = readShare(text);
    return share === undefined ? undefined : { share };
  },
});

const otherFields = z.union(
  [oneOf(["refuse", "ignore"]), section({ into: text.describe("The jsonb column that keeps them.") })],
  "Expected refuse, ignore or {into: a_jsonb_column}.",
);

const expect = section({
  schedule: schedule.describe("When a delivery is due, as a cron schedule."),
  within: duration(0).describe("How long after that it is overdue."),
});

const decrypt = section({
  privateKey: keyFile.describe("The path of the OpenPGP private key."),
  passphrase: secret.optional().describe("The passphrase of privateKey."),
  signedBy: keyFile.optional().describe("The path of the sender's public key. Each file must carry its signature."),
});

const copyTo = section(
  {
    ...locationShape,
    format: oneOf(["parquet", "csv"]).prefault("parquet").describe("Snappy Parquet or gzip CSV."),
    subscriptionId: text.describe("The subscription ID in each copy's traceable name."),
    payloadId: text.optional().describe("The payload ID in each copy's traceable name. Unset, it is the feed's name."),
    chunkSize: size(1).prefault("256MB").describe("A larger copy is written as numbered chunks."),
  },
  checkLocation,
);

export const feedDefinition = section(
  {
    table: text.describe("The table, which must exist. Its column types rule."),
    action: oneOf(["upsert", "append", "purge", "replace"])
      .prefault("upsert")
      .describe("What a record does. replace upserts, and removes the keys that are absent."),
    key: names.optional().describe("The columns that identify a row. Unset, the primary key."),
    version: text.optional().describe("A column that orders records. One older than the stored row is superseded."),
    purgeWhen: named(list(anyText))
      .optional()
      .describe("Field: value or values. A record that matches every field purges its key."),
    ready: oneOf(["token", "manifest", "stable"])
      .prefault("token")
      .describe("What shows that a file is complete: its token, the manifest being sent last, or its not changing."),
    stableFor: duration(0).prefault("10s").describe("How long a file must stay unchanged to count as stable."),
    tokenTimeout: duration(1).prefault("1h").describe("How long to wait for files, from the last sign of progress."),
    retryFor: duration(1).prefault("2h").describe("How long to keep trying through an outage."),
    expect: expect.optional().describe("When deliveries are due. A late one is reported as overdue."),
    maxRejects: maxRejects.prefault(0).describe("The rejects that a delivery may publish with: a number or a share."),
    holdIfRemoves: share
      .prefault("25%")
      .describe("Holds a delivery that would remove more than this share of a table of 1,000 rows or more."),
    blockSize: size(1, maxBlockSize).prefault("8MB").describe("A file of N blocks is staged in about √N chunks."),
    format: oneOf(["csv", "json", "parquet"], { tsv: "csv", jsonl: "json", ndjson: "json" })
      .optional()
      .describe("Unset, the format follows the file's name, and is otherwise csv."),
    encoding: encoding.prefault("UTF-8").describe("The encoding of the files. It is never guessed."),
    csv: csvDefinition.prefault({}).describe("How CSV files are written."),
    dateFormat: text.optional().describe("Such as dd/MM/yyyy. Unset, every spelling with one meaning is taken."),
    decimalMark: oneOf([".", ","])
      .optional()
      .describe('Unset, it is "." and a number with two meanings, such as 1,234, is a reject.'),
    timeZone: timeZone.prefault("UTC").describe("The time zone of times that carry no offset."),
    columns: named(text).prefault({}).describe("Table column: field in the file, where their names differ."),
    otherFields: otherFields.prefault("refuse").describe("What happens to fields that match no column."),
    decrypt: decrypt.optional().describe("How to open OpenPGP files."),
    copyTo: copyTo.optional().describe("Where to write a copy of each published delivery's accepted records."),
  },
  checkAction,
);

function checkAction({ action, purgeWhen, version }: Partial<Feed>, report: Report): void {
  if (purgeWhen && (action === "append" || action === "purge")) {
    report(["purgeWhen"], `This needs action upsert or replace, and the action is ${action}.`);
  }
  if (purgeWhen && Object.keys(purgeWhen).length === 0) {
    report(["purgeWhen"], "With no field, every record would purge. Name one, as in {op: D}.");
  }
  if (version && action === "append") report(["version"], "An append compares no versions. Remove it, or upsert.");
}

export function toFeed(name: string, values: z.output<typeof feedDefinition>, folder: string): FeedSettings {
  const { decrypt, copyTo, ...rules } = values;
  const feed: FeedSettings = { name, ...rules };
  if (decrypt) {
    feed.decrypt = { ...decrypt, privateKey: localPath(decrypt.privateKey, folder) };
    if (decrypt.signedBy) feed.decrypt.signedBy = localPath(decrypt.signedBy, folder);
  }
  if (copyTo) feed.copyTo = { ...withLocation(copyTo, folder), payloadId: copyTo.payloadId ?? name };
  return feed;
}
