import { putPiece } from "../../client/transfers/put.js";
import { bodyPathOf, isPropertiesFile, propertiesSuffix } from "../../domain/transfer.js";
import { findLocalFile, requireLocalFile } from "../../storage/index.js";
import { readProperties } from "../../transfers/piece-files.js";
import { propertiesFrom, type PieceOptions } from "../piece-options.js";
import { withServices } from "../session.js";
import { printTransfer } from "../transfer-receipt.js";

interface PutOptions extends PieceOptions {
  transfer?: string;
  wait?: boolean;
}

export default async function put(options: PutOptions, named: string): Promise<number> {
  const path = isPropertiesFile(named) ? bodyPathOf(named) : named;
  const local = await requireLocalFile(path);
  const beside = await findLocalFile(path + propertiesSuffix);
  const written = beside && (await readProperties(beside.folder, beside.file));
  const properties = propertiesFrom(options, written ?? {});

  return withServices(options, async (services) => {
    const body = local.folder.read(local.file);
    return printTransfer(services, await putPiece(services, { transfer: options.transfer, properties, body }), options);
  });
}
