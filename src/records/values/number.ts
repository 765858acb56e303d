import { notPlain, skipDigits, type Converted, type Rule, type Spelling, type Unfit } from "./rule.js";

/** A number exactly as it was sent: `whole` has no leading zeros, and `fraction` keeps its trailing ones. */
interface Decimal {
  sign: "" | "-";
  whole: string;
  fraction: string;
}

const minus = 0x2d;
const point = 0x2e;
const maxExponent = 10_000;
const notANumber: Unfit = { reason: "is not a number" };

function patternFor(mark: string, groupMark: string): RegExp {
  const grouped = `[1-9]\\d{0,2}([${groupMark} '\u00a0\u202f])\\d{3}(?:\\3\\d{3})*`;
  return new RegExp(`^([-+\u2212]?)(?=[${mark}]?\\d)(\\d*|${grouped})(?:[${mark}](\\d*))?(?:[eE]([-+]?\\d+))?$`);
}

const patterns = { ".": patternFor(".", ","), ",": patternFor(",", ".") };

function readDecimal(sent: string, { decimalMark }: Spelling): Decimal | Unfit {
  const text = sent.trim();
  const match = patterns[decimalMark ?? "."].exec(text);
  if (!match) {
    const fitsOtherMark = patterns[decimalMark === "," ? "." : ","].test(text);
    return fitsOtherMark ? { reason: `is not a number under the \`decimalMark\` "${decimalMark ?? "."}"` } : notANumber;
  }
  const [, sign, sentWhole = "", groupMark, sentFraction, exponent = "0"] = match;
  if (!decimalMark && groupMark === "," && sentFraction === undefined && sentWhole.length < 8) {
    return { reason: "has a comma that may mark thousands or decimals; set `decimalMark` to say which" };
  }
  const shift = Number(exponent);
  if (Math.abs(shift) > maxExponent) return { reason: "has an exponent that is out of range" };

  const whole = groupMark ? sentWhole.replaceAll(groupMark, "") : sentWhole;
  const pointAt = whole.length + shift;
  const digits = "0".repeat(Math.max(-pointAt, 0)) + (whole + (sentFraction ?? "")).padEnd(pointAt, "0");
  return {
    sign: sign === "" || sign === "+" ? "" : "-",
    whole: digits.slice(0, Math.max(pointAt, 0)).replace(/^0+/, ""),
    fraction: digits.slice(Math.max(pointAt, 0)),
  };
}

function textOf({ sign, whole, fraction }: Decimal): string {
  return `${sign}${whole || "0"}${fraction && "."}${fraction}`;
}

function withoutTrailingZeros(digits: string): string {
  let end = digits.length;
  while (digits[end - 1] === "0") end--;
  return digits.slice(0, end);
}

/** How a spreadsheet saves a number of 12 digits or more, of which it has kept only the first six. */
const shortenedBySpreadsheet = /^\s*-?\d[.,]\d{4,5}E\+(1[1-9]|[2-9]\d)\s*$/;

function refusingShortened(rule: Rule): Rule {
  const reason = "has lost digits, as a long number does in a spreadsheet; have it sent in full";
  return { ...rule, convert: (text) => (shortenedBySpreadsheet.test(text) ? { reason } : rule.convert(text)) };
}

/** @param plain The most digits before and after the point that are sure to fit. */
function decimalRule(
  spelling: Spelling,
  plain: { whole: number; fraction: number; total?: number },
  fit: (decimal: Decimal) => Converted,
): Rule {
  const { whole, fraction, total = Infinity } = plain;
  const mark = (spelling.decimalMark ?? ".").charCodeAt(0);
  return {
    makePlain(bytes, start, end) {
      const first = start < end && bytes[start] === minus ? start + 1 : start;
      const wholeEnd = skipDigits(bytes, first, end);
      if (wholeEnd === first || wholeEnd - first > whole || end - first > total) return notPlain;
      if (wholeEnd === end) return end;
      const decimals = end - wholeEnd - 1;
      if (bytes[wholeEnd] !== mark || decimals === 0 || decimals > fraction) return notPlain;
      bytes[wholeEnd] = point;
      return skipDigits(bytes, wholeEnd + 1, end) === end ? end : notPlain;
    },
    convert(text) {
      const decimal = readDecimal(text, spelling);
      return "reason" in decimal ? decimal : fit(decimal);
    },
  };
}

export function integerRule(bytes: 2 | 4 | 8, spelling: Spelling): Rule {
  const limit = 1n << BigInt(bytes * 8 - 1);
  const limitDigits = String(limit).length;
  const rule = decimalRule(spelling, { whole: limitDigits - 1, fraction: 0 }, ({ sign, whole, fraction }) => {
    if (withoutTrailingZeros(fraction) !== "") return { reason: "has decimals, but the column holds whole numbers" };
    const fits = whole.length <= limitDigits && BigInt(whole) < (sign ? limit + 1n : limit);
    return fits
      ? textOf({ sign, whole, fraction: "" })
      : { reason: `is out of range for an integer of ${bytes} bytes` };
  });
  return refusingShortened(rule);
}

/** Without a precision, Postgres's own limits apply. */
export function numericRule({ precision, scale }: { precision?: number; scale?: number }, spelling: Spelling): Rule {
  const most =
    precision === undefined ? { whole: 131_072, fraction: 16_383 } : { whole: precision - scale!, fraction: scale! };
  const type = precision === undefined ? "numeric" : `numeric(${precision},${scale})`;
  const rule = decimalRule(spelling, most.fraction < 0 ? { whole: 0, fraction: 0 } : most, (decimal) => {
    const { whole } = decimal;
    const significant = withoutTrailingZeros(whole + decimal.fraction);
    if (significant !== "" && significant.length - whole.length > most.fraction) {
      return { reason: `has more decimals than ${type} holds, and would be rounded` };
    }
    const magnitude = whole.length || -decimal.fraction.search(/[1-9]/);
    if (significant !== "" && magnitude > most.whole) return { reason: `is too large for ${type}` };
    return textOf({ ...decimal, fraction: decimal.fraction.slice(0, Math.max(most.fraction, 0)) });
  });
  return refusingShortened(rule);
}

const significantDigits = (digits: string): string =>
  withoutTrailingZeros(digits.replace(/e.*|\D/g, "")).replace(/^0+/, "");

/** A number fits if the stored one, written with as many digits, is the one that was sent. So 0.1 fits. */
export function floatRule(bytes: 4 | 8, spelling: Spelling): Rule {
  const safe = bytes === 4 ? 6 : 15;
  const finite = decimalRule(spelling, { whole: safe, fraction: safe, total: safe }, (decimal) => {
    const text = textOf(decimal);
    const stored = bytes === 4 ? Math.fround(Number(text)) : Number(text);
    const sent = significantDigits(text);
    const spellings = [String(stored), stored.toPrecision(Math.min(Math.max(sent.length, 1), 100))];
    const fits = Number.isFinite(stored) && spellings.some((spelled) => significantDigits(spelled) === sent);
    return fits ? text : { reason: `cannot be held exactly by ${bytes === 4 ? "real" : "double precision"}` };
  });
  return {
    ...finite,
    convert: (text) => (/^\s*(nan|[-+]?inf(inity)?)\s*$/i.test(text) ? text.trim() : finite.convert(text)),
  };
}
