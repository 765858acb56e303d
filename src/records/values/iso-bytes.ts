import { understandsIso } from "./date-spellings.js";
import { skipDigits } from "./rule.js";

// The plain forms of dates and times, checked on bytes.

export const dateLength = "2027-01-15".length;
const clockLength = "02:00:00".length;
export const space = 0x20;
export const letterT = 0x54;
export const letterZ = 0x5a;
const hyphen = 0x2d;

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

function existsAt(bytes: Uint8Array, yearAt: number, monthAt: number, dayAt: number): boolean {
  const year = twoDigits(bytes, yearAt) * 100 + twoDigits(bytes, yearAt + 2);
  const month = twoDigits(bytes, monthAt);
  const day = twoDigits(bytes, dayAt);
  return year >= 1 && year <= 9999 && month >= 1 && month <= 12 && day >= 1 && day <= daysInMonth(year, month);
}

/** Says whether a field starts with a date that exists, and leaves it as ISO. */
type IsoDateMaker = (bytes: Uint8Array, at: number, end: number) => boolean;

const startsWithIso: IsoDateMaker = (bytes, at, end) =>
  end - at >= dateLength && bytes[at + 4] === hyphen && bytes[at + 7] === hyphen && existsAt(bytes, at, at + 5, at + 8);

/** Besides ISO it knows the formats of fixed width, such as dd/MM/yyyy, whose bytes only have to change places. */
export function isoDateMaker(dateFormat: string | undefined): IsoDateMaker {
  const otherwise = understandsIso(dateFormat) ? startsWithIso : (): boolean => false;
  const [, date, separator = "", clock] =
    /^((?:dd|MM)([-/.])(?:dd|MM)\2yyyy)( HH:mm:ss)?$/.exec(dateFormat ?? "") ?? [];
  if (!date) return otherwise;
  const [month, day, mark] = [date.indexOf("MM"), date.indexOf("dd"), separator.charCodeAt(0)];
  return (bytes, at, end) => {
    if (end - at < dateLength || bytes[at + 2] !== mark || bytes[at + 5] !== mark) return otherwise(bytes, at, end);
    if (clock && (end - at !== dateLength + clock.length || bytes[at + dateLength] !== space)) return false;
    if (!existsAt(bytes, at + 6, at + month, at + day)) return false;
    const [m1, m2, d1, d2] = [bytes[at + month]!, bytes[at + month + 1]!, bytes[at + day]!, bytes[at + day + 1]!];
    for (let digit = 0; digit < 4; digit++) bytes[at + digit] = bytes[at + 6 + digit]!;
    bytes[at + 4] = bytes[at + 7] = hyphen;
    bytes[at + 5] = m1;
    bytes[at + 6] = m2;
    bytes[at + 8] = d1;
    bytes[at + 9] = d2;
    return true;
  };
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
  if (end - at === 1) return bytes[at] === letterZ;
  if ((bytes[at] !== 0x2b && bytes[at] !== 0x2d) || twoDigits(bytes, at + 1) > 15) return false;
  return end - at === 3 || (end - at === 6 && bytes[at + 3] === 0x3a && twoDigits(bytes, at + 4) < 60);
}
