import { LadingError } from "../../domain/errors.js";

/** What a spelling captures. `first` and `second` are a day and a month, in an order that it does not tell. */
export type DateParts = Partial<
  Record<
    "year" | "month" | "day" | "first" | "second" | "hour" | "minute" | "seconds" | "fraction" | "meridiem" | "offset",
    string
  >
>;

const offset = "(?<offset>Z|UTC|GMT|[-+]\\d\\d(?::?\\d\\d(?::\\d\\d)?)?)";
const clock = `(?<hour>\\d\\d?):(?<minute>\\d\\d)(?::(?<seconds>\\d\\d)(?:[.,](?<fraction>\\d+))?)? ?(?<meridiem>[ap]m)? ?${offset}?`;
const optionalClock = `(?:(?:T|,? +)${clock})?`;
const weekday = "(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?";

const whole = (pattern: string): RegExp => new RegExp(`^${pattern}$`, "i");

export const timeSpelling = whole(clock);

const iso = whole(`\\+?(?<year>\\d{4,6})-(?<month>\\d\\d?)-(?<day>\\d\\d?)${optionalClock}`);

const usualSpellings = [
  iso,
  ...[
    "(?<year>\\d{4})[/.](?<month>\\d\\d?)[/.](?<day>\\d\\d?)",
    "(?<year>\\d{4})(?<month>\\d\\d)(?<day>\\d\\d)",
    "(?<first>\\d\\d?)[-/.](?<second>\\d\\d?)[-/.](?<year>\\d{4})",
    `${weekday}(?<day>\\d\\d?)(?:st|nd|rd|th|\\.)?[-/ ]?(?<month>[a-z]{3,9})[.,]?[-/ ]?(?<year>\\d{4})`,
    `${weekday}(?<month>[a-z]{3,9})\\.? (?<day>\\d\\d?)(?:st|nd|rd|th)?,? (?<year>\\d{4})`,
  ].map((date) => whole(date + optionalClock)),
  whole(`(?<year>\\d{4})(?<month>\\d\\d)(?<day>\\d\\d)T?(?<hour>\\d\\d)(?<minute>\\d\\d)(?<seconds>\\d\\d)${offset}?`),
];

/** @param digits Two where nothing separates the numbers, else one or two, as spreadsheets drop the zero. */
function patternOfToken(token: string, digits: string): string | undefined {
  if (/^(y{4}|y{2})$/i.test(token)) return `(?<year>\\d{${token.length}})`;
  if (/^M{3,4}$/.test(token)) return "(?<month>[a-z]{3,9})";
  if (/^S+$/.test(token)) return "(?<fraction>\\d+)";
  if (/^(X+|Z+)$/.test(token)) return offset;
  if (/^E+$/.test(token)) return "[a-z]{3,9}";
  if (token === "a") return "(?<meridiem>[ap]m)";
  const names: Record<string, string> = {
    M: "month",
    d: "day",
    D: "day",
    H: "hour",
    h: "hour",
    m: "minute",
    s: "seconds",
  };
  return token.length <= 2 && names[token[0]!] ? `(?<${names[token[0]!]}>${digits})` : undefined;
}

function spellingOfFormat(format: string): RegExp {
  const digits = /y[MdD]|M[ydDH]|[dD][yMH]|Hm/.test(format) ? "\\d\\d" : "\\d\\d?";
  const literal = (text: string): string => text.replace(/[^\w ]/g, "\\$&");
  const pattern = format.replace(/'([^']*)'|([A-Za-z])\2*|[^]/g, (token, quoted?: string, letter?: string) =>
    letter ? (patternOfToken(token, digits) ?? literal(token)) : literal(quoted ?? token),
  );
  const captured = [...pattern.matchAll(/\(\?<(\w+)>/g)].map(([, name]) => name);
  if (new Set(captured).size < captured.length || !["year", "month", "day"].every((name) => captured.includes(name))) {
    const finding = `The dateFormat ${format} does not have a year, a month and a day, once each.`;
    throw new LadingError("settings", finding, "Write it like dd/MM/yyyy: MM is the month and mm the minute.");
  }
  return whole(captured.includes("hour") ? pattern : pattern + optionalClock);
}

/** ISO dates are understood beside any format that cannot be mistaken for them. */
export function understandsIso(dateFormat: string | undefined): boolean {
  return !/^y+-d/i.test(dateFormat ?? "");
}

export function dateSpellings(dateFormat: string | undefined): RegExp[] {
  if (dateFormat === undefined) return usualSpellings;
  return [spellingOfFormat(dateFormat), ...(understandsIso(dateFormat) ? [iso] : [])];
}
