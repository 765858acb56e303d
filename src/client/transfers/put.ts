import { randomBytes } from "node:crypto";
import { LadingError } from "../../domain/errors.js";
import type { PieceToPut } from "../../domain/requests.js";
import type { Settings, TransferSettings } from "../../domain/settings.js";
import { targetOf, type TransferReceipt } from "../../domain/transfer.js";
import { loadTransferReceipt } from "../../postgres/transfers/receipts.js";
import { idOfTransfer } from "../../postgres/transfers/register.js";
import type { Bytes } from "../../storage/index.js";
import { writePiece } from "../../transfers/piece-files.js";
import { checkProperties } from "../../transfers/properties.js";
import type { Services } from "../services.js";
import { openSite } from "../sites.js";
import { noticePieces } from "./notice.js";

export type PieceOfBytes = Omit<PieceToPut, "body"> & { body: Bytes };

function settingsFor({ transfers }: Settings, name: string | undefined): TransferSettings {
  const names = [...transfers.keys()];
  const found = transfers.get(name ?? (names.length === 1 ? names[0]! : ""));
  if (found) return found;
  const finding = name === undefined ? "The transfer must be named" : `There is no transfer ${name}`;
  throw new LadingError("usage", `${finding}; the settings have: ${names.join(", ") || "none"}.`);
}

/** Hands in one piece, with or without a listener, and gives its transfer's receipt as it then stands. */
export async function putPiece(services: Services, piece: PieceOfBytes): Promise<TransferReceipt> {
  const all = await services.settings();
  const settings = settingsFor(all, piece.transfer);
  const site = await openSite(services, { source: settings.source });
  const properties = checkProperties(piece.properties, "the piece's properties");
  targetOf(settings, site.source!, properties.SourceName);
  await services.temporal.require();

  // Under a name of its own, a repeat never overwrites the bytes that it must be compared with.
  const mark = randomBytes(6).toString("hex");
  const file = await writePiece(site.storage, settings.directory, mark, properties, piece.body);
  await noticePieces(services, site, settings, [file]);
  return loadTransferReceipt(services.db, idOfTransfer(all.taskQueue, settings, properties.TransferId));
}
