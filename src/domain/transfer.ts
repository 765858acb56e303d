import { LadingError, type Problem } from "./errors.js";
import type { Encoding, RecordSeparator } from "./feed.js";
import { isInside, pathWithin } from "./paths.js";
import type { Settings, Source, TransferSettings } from "./settings.js";
import type { StoredFile } from "./stored-file.js";
import { formatCount } from "./units.js";

/** A transfer is `queued` behind another with the same target, and has that target to itself while `joining`. */
export type TransferState = "waiting" | "queued" | "joining" | "joined" | "failed" | "cancelled";

export function hasEnded(state: TransferState): boolean {
  return state === "joined" || state === "failed" || state === "cancelled";
}

export const targetModes = ["Replace", "Append"] as const;
export const expirationTypes = ["Years", "Months", "Days", "Hours", "Minutes", "Seconds"] as const;

/** What all pieces of a transfer must agree on, under the names that senders write. */
export interface TransferProperties {
  TransferId: string;
  SourceName: string;
  TotalPieces: number;
  /** UTC milliseconds since the epoch. */
  StartTime: number;
  /** Unset, it is the transfer's own `encoding`. */
  SourceEncoding?: Encoding;
  /** What ends the header that every piece starts with, if the sender says that there is one. */
  HeaderEnd?: RecordSeparator;
  TargetMode: (typeof targetModes)[number];
  TargetExpirationType: (typeof expirationTypes)[number];
  TargetExpiration: number;
}

export interface PieceProperties extends TransferProperties {
  PieceNumber: number;
}

/** The joined file in the builder directory, and the version of the target that it is to replace. */
export interface Build {
  file: StoredFile;
  replaces: StoredFile | null;
}

export interface Transfer {
  /** Also its workflow's ID. */
  id: string;
  state: TransferState;
  taskQueue: string;
  /** As they were when its first piece was noticed. */
  settings: TransferSettings;
  /** These two are null only where it failed on its first piece. */
  properties: TransferProperties | null;
  target: string | null;
  build: Build | null;
  /** Whether the build is known to have reached the target. */
  placed: boolean;
  /** Milliseconds until it expires. */
  expiresIn: number | null;
}

/** What became of a transfer. Times are ISO 8601. */
export interface TransferReceipt {
  kind: "transfer";
  id: string;
  transferId: string | null;
  /** Its name under `transfers` in the settings. */
  transfer: string;
  source: string;
  sourceName: string | null;
  target: string | null;
  targetMode: TransferProperties["TargetMode"] | null;
  workflowId: string;
  state: TransferState;
  pieces: { total: number | null; received: number; missing: string | null };
  /** Of the target, once it is joined. */
  size: number | null;
  warnings: string[];
  error: Problem | null;
  /** The transfer to the same target that must end first. */
  behind: string | null;
  /** The outage that it is retrying. */
  lastError: Problem | null;
  expiresAt: string | null;
  noticedAt: string;
  endedAt: string | null;
  /** When its pieces were released. */
  closedAt: string | null;
}

export const propertiesSuffix = ".piece.json";

export function isPropertiesFile(path: string): boolean {
  return path.endsWith(propertiesSuffix);
}

export function bodyPathOf(propertiesPath: string): string {
  return propertiesPath.slice(0, -propertiesSuffix.length);
}

/** Which of a source's transfers a properties file belongs to: the one whose directory is the nearest above it. */
export function transferOfPiece(transfers: TransferSettings[], path: string): TransferSettings | undefined {
  if (!isPropertiesFile(path)) return undefined;
  const above = transfers.filter(({ directory }) => isInside(directory, path));
  return above.sort((a, b) => b.directory.length - a.directory.length)[0];
}

export function transfersIn({ transfers }: Settings, source: string): TransferSettings[] {
  return [...transfers.values()].filter((transfer) => transfer.source === source);
}

export function targetOf(settings: TransferSettings, source: Source, sourceName: string): string {
  const name = pathWithin("", sourceName);
  const target = settings.target.replaceAll("${sourceName}", () => name);
  const isReserved = [settings.builderDirectory, source.archive].some((directory) => isInside(directory, target));
  if (name === "" || isReserved || isPropertiesFile(target)) {
    const finding = `The SourceName ${sourceName} would put the file where no target may be.`;
    throw new LadingError("unsafe-path", finding, "Give it the name of a data file.");
  }
  return target;
}

/** Where a transfer stands, or why it failed, in a sentence or two. */
export function transferProgress({ state, pieces, target, size, behind, error }: TransferReceipt): string {
  if (error) return error.message;
  const received = `Pieces: ${formatCount(pieces.received)} of ${formatCount(pieces.total!)}.`;
  if (state === "joined") return `${received} ${target} has ${formatCount(size!)} bytes.`;
  if (pieces.missing) return `${received} It lacks number ${pieces.missing}.`;
  return behind ? `${received} It is behind ${behind}.` : received;
}
