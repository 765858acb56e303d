import { followTransfer } from "../../client/transfers/follow.js";
import { putPiece, type PieceOfBytes } from "../../client/transfers/put.js";
import { LadingError } from "../../domain/errors.js";
import { bodyPathOf, isPropertiesFile, propertiesSuffix } from "../../domain/transfer.js";
import { findTransferReceipt } from "../../postgres/transfers/receipts.js";
import { findLocalFile, requireLocalFile } from "../../storage/index.js";
import { readProperties } from "../../transfers/piece-files.js";
import { propertiesFrom, type PieceOptions } from "../piece-options.js";
import { withServices } from "../session.js";
import { printTransfer } from "../transfer-receipt.js";

interface PutOptions extends PieceOptions {
  transfer?: string;
  wait?: boolean;
}

async function pieceAt(path: string, options: PutOptions): Promise<PieceOfBytes> {
  const { folder, file } = await requireLocalFile(path);
  const beside = await findLocalFile(path + propertiesSuffix);
  const written = beside && (await readProperties(beside.folder, beside.file));
  return { transfer: options.transfer, properties: propertiesFrom(options, written ?? {}), body: folder.read(file) };
}

export default async function put(options: PutOptions, named: string[]): Promise<number> {
  const pieces: PieceOfBytes[] = [];
  for (const path of new Set(named.map((name) => (isPropertiesFile(name) ? bodyPathOf(name) : name)))) {
    pieces.push(await pieceAt(path, options));
  }
  if (new Set(pieces.map(({ properties }) => properties.TransferId)).size > 1) {
    throw new LadingError("usage", "These pieces belong to several transfers.", "Put those of one at a time.");
  }

  return withServices(options, async (services) => {
    const before = await findTransferReceipt(services.db, pieces[0]!.properties.TransferId);
    for (const piece of pieces.slice(0, -1)) await putPiece(services, piece);
    const taken = await putPiece(services, pieces.at(-1)!);
    const receipt = options.wait ? await followTransfer(services, taken.id) : taken;
    if (before?.state === "joined" && before.id === receipt.id && receipt.warnings.length > before.warnings.length) {
      const finding = `${receipt.id} was joined earlier, from other pieces. ${receipt.warnings.at(-1)}`;
      throw new LadingError("pieces-conflict", finding);
    }
    return printTransfer(services, receipt, { ...options, wait: false });
  });
}
