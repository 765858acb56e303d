import pLimit from "p-limit";
import { hasCode, LadingError, problemOf } from "../../domain/errors.js";
import { shortened } from "../../domain/text.js";
import type { TransferSettings } from "../../domain/settings.js";
import type { StoredFile } from "../../domain/stored-file.js";
import { bodyPathOf, targetOf } from "../../domain/transfer.js";
import { arrivalKey } from "../../postgres/register.js";
import { knownPieces } from "../../postgres/transfers/pieces.js";
import { registerPieces, type PieceArrival } from "../../postgres/transfers/register.js";
import { readProperties } from "../../transfers/piece-files.js";
import { checkProperties, expiryOf, transferIdIn } from "../../transfers/properties.js";
import type { Services } from "../services.js";
import type { Site } from "../sites.js";
import { wakeTransfer } from "./workflows.js";

/** Enough for a reader of the history to see what came. */
const namesPerSignal = 5;

/** Gives undefined while the properties are being written, or the body is not there. */
async function readArrival(
  { storage, source }: Site,
  settings: TransferSettings,
  file: StoredFile,
  key: string,
): Promise<PieceArrival | undefined> {
  let written: unknown;
  try {
    written = await readProperties(storage, file);
    if (written === undefined) return undefined;
    const properties = checkProperties(written, file.path);
    const target = targetOf(settings, source!, properties.SourceName);
    const body = await storage.stat(bodyPathOf(file.path));
    const expiresAt = expiryOf(properties);
    if (body) return { key, file, transferId: properties.TransferId, valid: { properties, body, target, expiresAt } };
    if (Date.now() < expiresAt.getTime()) return undefined;
    throw new LadingError("transfer-expired", `The body that belongs to ${file.path} never arrived.`);
  } catch (error) {
    if (hasCode(error, "unreachable")) throw error;
    if (hasCode(error, "file-changed")) return undefined;
    return { key, file, transferId: transferIdIn(written) ?? null, problem: problemOf(error) };
  }
}

/**
 * Records the pieces behind these properties files and wakes their transfers. Noticing one twice does nothing. Gives
 * the files that should be noticed again, since they are not whole yet.
 */
export async function noticePieces(
  services: Services,
  site: Site,
  settings: TransferSettings,
  files: StoredFile[],
): Promise<StoredFile[]> {
  const { taskQueue } = await services.settings();
  const keyOf = (file: StoredFile): string => arrivalKey(taskQueue, site.origin, file.path, file.version);
  const known = await knownPieces(services.db, files.map(keyOf));
  const unknown = files.filter((file) => !known.has(keyOf(file))).sort((a, b) => a.modifiedAt - b.modifiedAt);
  const read = await pLimit(16).map(unknown, (file) => readArrival(site, settings, file, keyOf(file)));

  // Transfers to one target take their turns by StartTime, so the earlier must be on record first.
  const startOf = (arrival: PieceArrival): number => arrival.valid?.properties.StartTime ?? 0;
  const byTransfer = new Map<string, PieceArrival[]>();
  for (const arrival of read.filter((one) => one !== undefined).sort((a, b) => startOf(a) - startOf(b))) {
    const id = arrival.transferId ?? arrival.key;
    if (!byTransfer.has(id)) byTransfer.set(id, []);
    byTransfer.get(id)!.push(arrival);
  }
  for (const arrivals of byTransfer.values()) {
    const transfer = await services.db.transaction((tx) => registerPieces(tx, taskQueue, settings, arrivals));
    const names = arrivals.slice(0, namesPerSignal).map(({ file }) => shortened(file.path, 150));
    if (transfer) await wakeTransfer(services, transfer, "arrived", ...names);
  }
  return unknown.filter((_, at) => !read[at]);
}
