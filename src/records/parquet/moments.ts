import type { TimeUnit } from "hyparquet";
import { asBuffer } from "../format.js";

const perSecond: Record<TimeUnit, bigint> = { MILLIS: 1000n, MICROS: 1_000_000n, NANOS: 1_000_000_000n };
const fractionDigits: Record<TimeUnit, number> = { MILLIS: 3, MICROS: 6, NANOS: 9 };
const twoDigits = Array.from({ length: 100 }, (_, value) => String(value).padStart(2, "0"));

const secondsPerDay = 86_400;
const daysPerEra = 146_097;
const daysFromYearZeroMarch = 719_468;
const julianDayOf1970 = 2_440_588n;

/** Days since 1970 in ISO 8601. Years are counted from March within eras of 400, so that a leap day comes last. */
export function dateText(days: number): string {
  const era = Math.floor((days + daysFromYearZeroMarch) / daysPerEra);
  const ofEra = days + daysFromYearZeroMarch - era * daysPerEra;
  const leapDays = Math.floor(ofEra / 1460) - Math.floor(ofEra / 36_524) + Math.floor(ofEra / (daysPerEra - 1));
  const years = Math.floor((ofEra - leapDays) / 365);
  const ofYear = ofEra - (365 * years + Math.floor(years / 4) - Math.floor(years / 100));
  const months = Math.floor((5 * ofYear + 2) / 153);
  const day = ofYear - Math.floor((153 * months + 2) / 5) + 1;
  const year = era * 400 + years + (months < 10 ? 0 : 1);
  const yearText = year < 0 ? String(year) : String(year).padStart(4, "0");
  return `${yearText}-${twoDigits[((months + 2) % 12) + 1]}-${twoDigits[day]}`;
}

export function timeText(sinceMidnight: bigint, unit: TimeUnit): string {
  const [seconds, fraction] = secondsOf(sinceMidnight, unit);
  return clockText(seconds) + fraction;
}

export function timestampText(since1970: bigint, unit: TimeUnit): string {
  const [seconds, fraction] = secondsOf(since1970, unit);
  const days = Math.floor(seconds / secondsPerDay);
  return `${dateText(days)}T${clockText(seconds - days * secondsPerDay)}${fraction}`;
}

/** Nanoseconds of the day and a Julian day. Spark works them out in 64 bits of microseconds, which may wrap around. */
export function int96Text(stored: Uint8Array): string {
  const bytes = asBuffer(stored);
  const nanos = bytes.readBigInt64LE();
  const days = BigInt(bytes.readInt32LE(8)) - julianDayOf1970;
  const micros = BigInt.asIntN(64, days * BigInt(secondsPerDay) * perSecond.MICROS + nanos / 1000n);
  return timestampText(micros * 1000n + (nanos % 1000n), "NANOS");
}

/** Months, days and milliseconds, as an ISO 8601 duration. */
export function intervalText(stored: Uint8Array): string {
  const bytes = asBuffer(stored);
  return `P${bytes.readUInt32LE(0)}M${bytes.readUInt32LE(4)}DT${bytes.readUInt32LE(8) / 1000}S`;
}

/** Whole seconds, rounded down, and the text of the rest. */
function secondsOf(count: bigint, unit: TimeUnit): [number, string] {
  const seconds = Number(count / perSecond[unit]);
  const rest = Number(count % perSecond[unit]);
  if (rest === 0) return [seconds, ""];
  const digits = String(rest < 0 ? rest + Number(perSecond[unit]) : rest).padStart(fractionDigits[unit], "0");
  return [rest < 0 ? seconds - 1 : seconds, `.${unit === "NANOS" && rest % 1000 === 0 ? digits.slice(0, 6) : digits}`];
}

/** A time outside the day comes out as text that no column takes. */
function clockText(seconds: number): string {
  const hours = Math.floor(seconds / 3600);
  return `${twoDigits[hours] ?? hours}:${twoDigits[Math.floor(seconds / 60) % 60] ?? "00"}:${twoDigits[seconds % 60] ?? "00"}`;
}
