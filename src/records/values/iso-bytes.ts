import { skipDigits } from "./rule.js";

// The plain forms of dates and times, checked on bytes.

export const dateLength = "2027-01-15".length;
const clockLength = "02:00:00".length;

export function daysInMonth(year: number, month: number): number {
  if (month === 2) return year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0) ? 29 : 28;
  return month === 4 || month === 6 || month === 9 || month === 11 ? 30 : 31;
}

/** Far out of every range unless both are digits. */
function twoDigits(bytes: Uint8Array, at: number): number {
  const tens = (bytes[at]! - 0x30) >>> 0;
  const ones = (bytes[at + 1]! - 0x30) >>> 0;
  return tens < 10 && ones < 10 ? tens * 10 + ones : 10_000;
}

export function startsWithDate(bytes: Uint8Array, at: number, end: number): boolean {
  if (end - at < dateLength || bytes[at + 4] !== 0x2d || bytes[at + 7] !== 0x2d) return false;
  const year = twoDigits(bytes, at) * 100 + twoDigits(bytes, at + 2);
  const month = twoDigits(bytes, at + 5);
  const day = twoDigits(bytes, at + 8);
  return year >= 1 && year <= 9999 && month >= 1 && month <= 12 && day >= 1 && day <= daysInMonth(year, month);
}

/** Gives the offset after a time of day with at most `precision` decimals, or -1. */
export function endOfClock(bytes: Uint8Array, at: number, end: number, precision: number): number {
  if (end - at < clockLength || bytes[at + 2] !== 0x3a || bytes[at + 5] !== 0x3a) return -1;
  if (twoDigits(bytes, at) > 23 || twoDigits(bytes, at + 3) > 59 || twoDigits(bytes, at + 6) > 59) return -1;
  const point = at + clockLength;
  if (point === end || bytes[point] !== 0x2e) return point;
  const after = skipDigits(bytes, point + 1, end);
  return after > point + 1 && after - point - 1 <= precision ? after : -1;
}

/** Z, +01 or +01:00. */
export function isOffset(bytes: Uint8Array, at: number, end: number): boolean {
  if (end - at === 1) return bytes[at] === 0x5a;
  if ((bytes[at] !== 0x2b && bytes[at] !== 0x2d) || twoDigits(bytes, at + 1) > 15) return false;
  return end - at === 3 || (end - at === 6 && bytes[at + 3] === 0x3a && twoDigits(bytes, at + 4) < 60);
}
