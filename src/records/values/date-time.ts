import { dateSpellings, timeSpelling, type DateParts } from "./date-spellings.js";
import { dateLength, daysInMonth, endOfClock, isoDateMaker, isOffset, letterT, letterZ, space } from "./iso-bytes.js";
import { isUnfit, notPlain, type Converted, type Rule, type Spelling } from "./rule.js";
import { offsetInZone } from "./zone.js";

const monthNames = "january february march april may june july august september october november december".split(" ");
const lastYear = 294_275;
const midnight = "00:00:00";
const pad = (number: number, width = 2): string => String(number).padStart(width, "0");

function monthOf(text: string): number {
  return Number(text) || monthNames.findIndex((name) => name.startsWith(text.toLowerCase())) + 1;
}

/** Two digits are read as POSIX does, and only where `dateFormat` asks for them. */
function yearOf(text: string): number {
  const year = Number(text);
  return text.length > 2 ? year : year + (year < 69 ? 2000 : 1900);
}

function dateOf(parts: DateParts): Converted {
  const [first, second] = [Number(parts.first), Number(parts.second)];
  if (first <= 12 && second <= 12 && first !== second) {
    return { reason: "is a date whose day and month could be either way round; set `dateFormat` to say which" };
  }
  const year = yearOf(parts.year!);
  const month = parts.month === undefined ? Math.min(first, second) : monthOf(parts.month);
  const day = parts.day === undefined ? Math.max(first, second) : Number(parts.day);
  const exists =
    year >= 1 && year <= lastYear && month >= 1 && month <= 12 && day >= 1 && day <= daysInMonth(year, month);
  return exists ? `${pad(year, 4)}-${pad(month)}-${pad(day)}` : { reason: "is a date that does not exist" };
}

function clockOf(
  { hour = "0", minute = "00", seconds = "00", fraction = "", meridiem }: DateParts,
  precision: number,
): Converted {
  const sentHour = Number(hour);
  const hours = meridiem ? (sentHour % 12) + (/p/i.test(meridiem) ? 12 : 0) : sentHour;
  if (sentHour > (meridiem ? 12 : 23) || Number(minute) > 59 || Number(seconds) > 59) {
    return { reason: "has a time of day that does not exist" };
  }
  if (/[1-9]/.test(fraction.slice(precision))) {
    return { reason: `has more than the ${precision} decimals of a second that the column holds` };
  }
  const decimals = /[1-9]/.test(fraction) ? `.${fraction.slice(0, precision)}` : "";
  return `${pad(hours)}:${minute.padStart(2, "0")}:${seconds.padStart(2, "0")}${decimals}`;
}

function offsetOf(sent: string): Converted {
  if (!/^[-+]/.test(sent)) return "Z";
  const numbers = sent.match(/\d\d/g)!;
  const exists = numbers.every((number, at) => Number(number) <= (at === 0 ? 15 : 59));
  return exists ? sent[0]! + numbers.join(":") : { reason: "has an offset that does not exist" };
}

/** Reads a date in any of the feed's spellings, and leaves the rest to `finish`. */
function dateReader({ dateFormat }: Spelling, finish: (date: string, parts: DateParts) => Converted): Rule["convert"] {
  const spellings = dateSpellings(dateFormat);
  const reason = dateFormat
    ? `is not a date in the \`dateFormat\` ${dateFormat}`
    : "is not a date in a spelling with one meaning, such as 2027-01-15; `dateFormat` can name another";
  return (sent) => {
    const text = sent.trim();
    for (const spelling of spellings) {
      const parts = spelling.exec(text)?.groups;
      if (!parts) continue;
      const date = dateOf(parts);
      return isUnfit(date) ? date : finish(date, parts);
    }
    return { reason };
  };
}

export function dateRule(spelling: Spelling): Rule {
  const makeIso = isoDateMaker(spelling.dateFormat);
  return {
    makePlain: (bytes, start, end) => (end - start === dateLength && makeIso(bytes, start, end) ? end : notPlain),
    // Spreadsheets write midnight after every date.
    convert: dateReader(spelling, (date, parts) =>
      parts.hour === undefined || (clockOf(parts, 0) === midnight && !parts.offset)
        ? date
        : { reason: "has a time of day, which a date column would drop" },
    ),
  };
}

const offsetDropped = { reason: "has an offset, which a column without a time zone would drop" };

export function timeRule(precision: number): Rule {
  return {
    makePlain: (bytes, start, end) => (endOfClock(bytes, start, end, precision) === end ? end : notPlain),
    convert(text) {
      const parts = timeSpelling.exec(text.trim())?.groups;
      if (!parts) return { reason: "is not a time of day, such as 14:30:00" };
      return parts.offset ? offsetDropped : clockOf(parts, precision);
    },
  };
}

/** A zoned value always gets an explicit offset, so the server's own time zone plays no part. */
export function timestampRule({ zoned, precision }: { zoned: boolean; precision: number }, spelling: Spelling): Rule {
  const { timeZone, dateFormat } = spelling;
  const makeIso = isoDateMaker(dateFormat);
  return {
    makePlain(bytes, start, end) {
      const between = bytes[start + dateLength];
      if (!makeIso(bytes, start, end) || (between !== letterT && between !== space)) return notPlain;
      const after = endOfClock(bytes, start + dateLength + 1, end, precision);
      if (after !== end) return zoned && after >= 0 && isOffset(bytes, after, end) ? end : notPlain;
      if (!zoned) return end;
      bytes[end] = letterZ;
      return timeZone === "UTC" ? end + 1 : notPlain;
    },
    convert: dateReader(spelling, (date, parts) => {
      const clock = clockOf(parts, precision);
      if (isUnfit(clock)) return clock;
      if (!zoned) return parts.offset ? offsetDropped : `${date} ${clock}`;
      const offset = parts.offset ? offsetOf(parts.offset) : offsetInZone(timeZone, `${date}T${clock}`);
      return isUnfit(offset) ? offset : `${date} ${clock}${offset}`;
    }),
  };
}
