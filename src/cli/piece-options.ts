import { hasCode, LadingError } from "../domain/errors.js";
import { pathWithin } from "../domain/paths.js";
import type { PieceProperties } from "../domain/transfer.js";
import { checkProperties } from "../transfers/properties.js";
import { timeArgument, type GlobalOptions } from "./options.js";

export interface PieceOptions extends GlobalOptions {
  transferId?: string;
  sourceName?: string;
  pieceNumber?: string;
  totalPieces?: string;
  startTime?: string;
  encoding?: string;
  mode?: string;
  expirationType?: string;
  expiration?: string;
}

/** The properties that the options give, over those that apply otherwise. */
export function propertiesFrom(options: PieceOptions, otherwise: object): PieceProperties {
  const { startTime } = options;
  const given = Object.entries({
    TransferId: options.transferId,
    SourceName: options.sourceName,
    PieceNumber: options.pieceNumber,
    TotalPieces: options.totalPieces,
    StartTime: startTime && (/^\d+$/.test(startTime) ? startTime : timeArgument(startTime).getTime()),
    SourceEncoding: options.encoding,
    TargetMode: options.mode,
    TargetExpirationType: options.expirationType,
    TargetExpiration: options.expiration,
  }).filter(([, value]) => value !== undefined);
  try {
    const properties = checkProperties({ ...otherwise, ...Object.fromEntries(given) }, "the piece's properties");
    pathWithin("", properties.SourceName);
    return properties;
  } catch (error) {
    // Here the mistake is the caller's.
    const isCallers = hasCode(error, "piece-invalid") || hasCode(error, "unsafe-path");
    throw isCallers ? new LadingError("usage", error.message) : error;
  }
}
