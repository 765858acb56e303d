const durationUnits = [
  { symbol: "d", ms: 86_400_000, words: /^(d|days?)$/ },
  { symbol: "h", ms: 3_600_000, words: /^(h|hrs?|hours?)$/ },
  { symbol: "m", ms: 60_000, words: /^(m|mins?|minutes?)$/ },
  { symbol: "s", ms: 1000, words: /^(s|secs?|seconds?)$/ },
  { symbol: "ms", ms: 1, words: /^ms$/ },
];

/** Each is 1,024 of the one before. */
const sizeUnits = ["B", "KB", "MB", "GB", "TB"];

/** Reads `90s` or `1h30m` as milliseconds. Only 0 needs no unit, and units are lower case, since `6M` could be months. */
export function parseDuration(text: string): number | undefined {
  if (text.trim() === "0") return 0;
  if (!/^(\d+(\.\d+)? *[a-z]+ *)+$/.test(text.trim())) return undefined;
  let total = 0;
  for (const [, amount, word = ""] of text.matchAll(/([\d.]+) *([a-z]+)/g)) {
    const unit = durationUnits.find(({ words }) => words.test(word));
    if (!unit) return undefined;
    total += Number(amount) * unit.ms;
  }
  return wholeNumber(total);
}

/** Reads `8MB` or `1.5 GiB` as bytes. A bare number is bytes. */
export function parseSize(text: string): number | undefined {
  const match = /^(?:(\d+) *B?|(\d+(?:\.\d+)?) *([KMGT])(?:I?B)?)$/.exec(text.trim().toUpperCase());
  if (!match) return undefined;
  const [, bytes, amount, prefix = ""] = match;
  return wholeNumber(Number(bytes ?? amount) * 1024 ** sizeUnits.indexOf(`${prefix}B`));
}

/** The largest unit and the next: `1h30m`, `45s`. Under a minute it keeps a tenth of a second: `2.5s`, `250ms`. */
export function formatDuration(ms: number): string {
  if (ms < 999.5) return `${Math.max(Math.round(ms), 0)}ms`;
  if (ms < 59_950) return `${Math.round(ms / 100) / 10}s`;
  let rest = Math.round(ms / 1000) * 1000;
  const largest = durationUnits.findIndex((unit) => unit.ms <= rest);
  let text = "";
  for (const unit of durationUnits.slice(largest, largest + 2)) {
    if (rest >= unit.ms) text += `${Math.floor(rest / unit.ms)}${unit.symbol}`;
    rest %= unit.ms;
  }
  return text;
}

/** To a tenth of the largest unit: `512 B`, `146.1 KB`, `8 MB`. */
export function formatSize(bytes: number): string {
  const amountAt = (power: number): number => Math.round((bytes / 1024 ** power) * 10) / 10;
  let power = 0;
  while (amountAt(power) >= 1024 && power < sizeUnits.length - 1) power++;
  return `${amountAt(power)} ${sizeUnits[power]}`;
}

/** `1,300`, whatever the locale. */
export function formatCount(count: number): string {
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** `1 record`, `1,300 records`. */
export function countOf(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

function wholeNumber(value: number): number | undefined {
  return value <= Number.MAX_SAFE_INTEGER ? Math.round(value) : undefined;
}
