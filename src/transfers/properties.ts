import { DateTime } from "luxon";
import { z } from "zod";
import { encoding, oneOf } from "../config/values.js";
import { LadingError } from "../domain/errors.js";
import { recordSeparators } from "../domain/feed.js";
import { expirationTypes, targetModes, type PieceProperties, type TransferProperties } from "../domain/transfer.js";

/** Channels that carry properties as text send numbers in quotes. */
function wholeNumber(least: number, most: number): z.ZodType<number> {
  const digits = z.string().regex(/^\d+$/).transform(Number);
  return z.union([z.number(), digits]).pipe(z.int().min(least).max(most));
}

const text = z.string().regex(/^[^\p{Cc}\p{Surrogate}]{1,1000}$/u);
const transferId = z.union([text, z.int().transform(String)]);
const mostPieces = 1e9;
const latestTime = Date.UTC(9999, 0);

const shape = {
  TransferId: transferId.describe("text of up to 1,000 characters"),
  SourceName: text.describe("a file name"),
  PieceNumber: wholeNumber(0, mostPieces).describe("a whole number from 0 to TotalPieces"),
  TotalPieces: wholeNumber(1, mostPieces).describe("a whole number above zero"),
  StartTime: wholeNumber(0, latestTime).describe("UTC milliseconds since the epoch"),
  SourceEncoding: encoding.optional().describe("an encoding that feeds take, such as UTF-8"),
  HeaderEnd: oneOf(recordSeparators)
    .optional()
    .describe(`one of ${recordSeparators.join(", ")}`),
  TargetMode: oneOf(targetModes).default("Replace").describe(targetModes.join(" or ")),
  TargetExpirationType: oneOf(expirationTypes)
    .default("Days")
    .describe(`one of ${expirationTypes.join(", ")}`),
  TargetExpiration: wholeNumber(1, 1e9).default(1).describe("a whole number above zero"),
};

const schema = z.object(shape).refine((piece) => piece.PieceNumber <= piece.TotalPieces, { path: ["PieceNumber"] });

/** Checks what a sender wrote and fills in the defaults. Properties that Lading does not know are the channel's own. */
export function checkProperties(written: unknown, subject: string): PieceProperties {
  if (typeof written !== "object" || written === null || Array.isArray(written)) {
    throw new LadingError("piece-invalid", `${subject} is no JSON object.`);
  }
  const given = Object.fromEntries(Object.entries(written).filter(([, value]) => value !== null && value !== ""));
  // Existing senders leave out a letter.
  given.TargetExpirationType ??= given.TargeExpirationType as unknown;

  const { data, error } = schema.safeParse(given);
  if (data) return data;
  const names = new Set(error.issues.map((issue) => issue.path[0] as keyof typeof shape));
  const findings = [...names].map(
    (name) => `${name} ${name in given ? "must be" : "is missing, and must be"} ${shape[name].description}`,
  );
  throw new LadingError("piece-invalid", `In ${subject}, ${findings.join("; ")}.`);
}

/** Tells which transfer a piece belongs to, even if its other properties are wrong. */
export function transferIdIn(written: unknown): string | undefined {
  return z.object({ TransferId: transferId }).safeParse(written).data?.TransferId;
}

/** Months and years are the calendar's. */
export function expiryOf({ StartTime, TargetExpirationType, TargetExpiration }: TransferProperties): Date {
  const start = DateTime.fromMillis(StartTime, { zone: "UTC" });
  const expiry = start.plus({ [TargetExpirationType.toLowerCase()]: TargetExpiration }).toMillis();
  return new Date(expiry < latestTime ? expiry : latestTime);
}
