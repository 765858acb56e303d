import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import type { CopyReceipt } from "../../src/domain/copy.js";
import type { Receipt } from "../../src/domain/receipt.js";
import type { Project } from "../support/project.js";

let lakes = 0;

/** `copyTo` for a folder that does not exist yet. */
export function newLake(format: string, settings: object = {}) {
  return { url: `./lakes/${++lakes}`, format, subscriptionId: 42, ...settings };
}

export const csvOf = ({ lake, name }: CopyReceipt): string => gunzipSync(readFileSync(join(lake, name))).toString();

export const filesIn = (lake: string): string[] => readdirSync(lake).sort();

/** Has another Lading ingest a delivery's copy from where it lies. */
export async function ingestCopy(receiver: Project, { copies }: Receipt): Promise<Receipt> {
  const { lake, manifest } = copies[0]!;
  return receiver.follow(await receiver.start(join(lake, manifest!)));
}
