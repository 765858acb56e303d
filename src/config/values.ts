import { createRequire } from "node:module";
import type { z } from "zod";
import { encodings, type Encoding } from "../domain/feed.js";
import { formatDuration, formatSize, parseDuration, parseSize } from "../domain/units.js";
import { list, scalar } from "./shapes.js";
import { plainSpelling } from "./spelling.js";

// Every command reads the settings first, so a library loads only when a setting needs it.
const require = createRequire(import.meta.url);

/** Text that `check` accepts. It refuses by returning false or by throwing. */
export function checkedText(expected: string, check: (text: string) => unknown): z.ZodType<string> {
  return scalar({ expected, read: (text) => (attempt(() => check(text)) ? text : undefined) });
}

/** For libraries that refuse a value by throwing. */
export function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

export const anyText = scalar({ expected: "text", read: (text) => text });
export const text = checkedText("text", (text) => text.trim() !== "");
export const secret = scalar({ expected: "text", read: (text) => text || undefined, secret: true });
export const names = list(text, (names) => names.split(",").map((name) => name.trim()));

export function oneOf<const Choice extends string>(
  choices: readonly Choice[],
  otherSpellings: Record<string, NoInfer<Choice>> = {},
): z.ZodType<Choice> {
  const spellings = [...choices.map((choice) => [choice, choice] as const), ...Object.entries(otherSpellings)];
  return scalar({
    expected: `one of ${choices.map((choice) => `"${choice}"`).join(", ")}`,
    read: (text) => spellings.find(([spelling]) => plainSpelling(spelling) === plainSpelling(text))?.[1],
    choices,
  });
}

export const flag = scalar({
  expected: "true or false",
  read: (text) => (/^(true|yes|on|1)$/i.test(text) ? true : /^(false|no|off|0)$/i.test(text) ? false : undefined),
  choices: [true, false],
});

export function readCount(text: string): number | undefined {
  return /^\d{1,15}$/.test(text) ? Number(text) : undefined;
}

export function readShare(text: string): number | undefined {
  const percent = Number(/^(\d*\.?\d+) *%$/.exec(text)?.[1]);
  // Dividing by 100 would turn 0.7% into 0.006999999999999999.
  return percent <= 100 ? Number(`${percent.toFixed(12)}e-2`) : undefined;
}

function quantity(example: string, read: (text: string) => number | undefined, format: (amount: number) => string) {
  return (min: number, max = Infinity): z.ZodType<number> => {
    const lowerLimit = min > 0 ? `, at least ${format(min)}` : "";
    const upperLimit = max < Infinity ? `, at most ${format(max)}` : "";
    return scalar({
      expected: `${example}${lowerLimit}${upperLimit}`,
      read: (text) => {
        const amount = read(text);
        return amount !== undefined && amount >= min && amount <= max ? amount : undefined;
      },
    });
  };
}

export const count = quantity("a whole number", readCount, String);
export const duration = quantity("a duration such as 10s or 1h30m", parseDuration, formatDuration);
export const size = quantity("a size such as 8MB", parseSize, formatSize);
export const share = scalar({ expected: "a share from 0% to 100%", read: readShare });

export const encoding = oneOf<Encoding>(encodings, {
  "windows-1252": "Cp1252",
  win1252: "Cp1252",
  latin1: "ISO-8859-1",
  latin2: "ISO-8859-2",
  latin3: "ISO-8859-3",
  latin4: "ISO-8859-4",
  latin5: "ISO-8859-9",
  sjis: "Shift_JIS",
  cp932: "Shift_JIS",
  ms932: "Shift_JIS",
  "windows-31j": "Shift_JIS",
  "utf-8-sig": "UTF-8",
});

export const timeZone = checkedText(
  "a time zone such as UTC or Europe/Paris",
  // The first use of Intl takes 16 ms.
  (zone) => zone === "UTC" || new Intl.DateTimeFormat("en", { timeZone: zone }),
);

export const schedule = checkedText('a cron schedule of five fields, such as "0 2 * * *"', (cron) => {
  const { CronExpressionParser } = require("cron-parser") as typeof import("cron-parser");
  // Temporal reads a sixth field as the year and cron-parser as seconds. Only cron-parser knows H, L and #.
  const hasOneMeaning =
    /^(@(hourly|daily|weekly|monthly|yearly)|\S+( +\S+){4})$/.test(cron) && !/#|\bH|L\b(?<!JUL)/.test(cron);
  return hasOneMeaning && CronExpressionParser.parse(cron);
});

export const linearRegex = checkedText(
  "a regular expression in RE2 syntax, with no lookaround or backreference",
  (regex) => {
    const { RE2JS } = require("re2js") as typeof import("re2js");
    return RE2JS.compile(regex);
  },
);

export const dateOrTime = checkedText("a date such as 2027-01-15, or a time such as 2027-01-15T02:00", (time) => {
  const { DateTime } = require("luxon") as typeof import("luxon");
  return /^\d{4}-\d\d-\d\d/.test(time) && DateTime.fromISO(time.replace(" ", "T")).isValid;
}).transform((time) => time.replace(" ", "T"));

export const httpUrl = scalar({
  expected: "a URL that starts with https:// or http://",
  read: (url) => (/^https?:\/\//i.test(url) && URL.canParse(url) ? url : undefined),
  secret: true,
});
