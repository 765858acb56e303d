import type { Feed } from "../../domain/feed.js";

/** The settings that say how a sender spells values. */
export type Spelling = Pick<Feed, "dateFormat" | "decimalMark" | "timeZone">;

/** Why a value cannot be stored as it was sent. The reason never quotes it. */
export interface Unfit {
  reason: string;
}

/** Text that Postgres accepts and stores unchanged, whatever its DateStyle and TimeZone, or why there is none. */
export type Converted = string | Unfit;

/** How one type of column takes text. */
export interface Rule {
  /**
   * Whether COPY can have this field as it is. It sees UTF-8 without NUL, escaped as COPY needs it, and allocates
   * nothing. It may say no to any text, and says yes only where `convert` would give the same value.
   */
  isPlain(bytes: Uint8Array, start: number, end: number): boolean;
  /** Takes any well-formed text without NUL. */
  convert(text: string): Converted;
}

export function isUnfit(converted: Converted | null): converted is Unfit {
  return typeof converted === "object" && converted !== null;
}

export const neverPlain = (): boolean => false;

/** The offset of the first byte from `at` on that is not a digit. */
export function skipDigits(bytes: Uint8Array, at: number, end: number): number {
  while (at < end && (bytes[at]! - 0x30) >>> 0 < 10) at++;
  return at;
}
