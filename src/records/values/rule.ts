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
   * The fast path, which allocates nothing. It gives the end of text that COPY can have for this field, and that means
   * what `convert` would give. It may mend the bytes in place and add one, or give `notPlain` for any text. It sees
   * UTF-8 without NUL that needs no escape.
   */
  makePlain: (bytes: Uint8Array, start: number, end: number) => number;
  /** Takes any well-formed text without NUL. */
  convert(text: string): Converted;
}

export function isUnfit(converted: Converted | null): converted is Unfit {
  return typeof converted === "object" && converted !== null;
}

export const notPlain = -1;
export const neverPlain = (): number => notPlain;

/** The offset of the first byte from `at` on that is not a digit. */
export function skipDigits(bytes: Uint8Array, at: number, end: number): number {
  while (at < end && (bytes[at]! - 0x30) >>> 0 < 10) at++;
  return at;
}
