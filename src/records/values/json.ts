import { endOfValue, maxDepth, skipSpace, tooDeep } from "../json/syntax.js";
import { neverPlain, type Rule } from "./rule.js";

/** Each escape in turn, with a whole surrogate pair as one. */
const escapes = /\\ud[89ab]..\\ud[c-f]..|\\(u0000|ud[89a-f]..)|\\./gi;
const stringsAndNumbers = /"[^"\\]*(?:\\.[^"\\]*)*"|\d+(?:\.(\d+))?(?:e([-+]?\d+))?/gi;
const maxDigits = 16_383;

/** jsonb keeps strings as text and numbers as numeric, and so has their limits. */
function fitsJsonb(text: string): boolean {
  if (text.includes("\\u") && [...text.matchAll(escapes)].some(([, unstorable]) => unstorable)) return false;
  if (text.length < maxDigits && !/e[-+]?\d{4}/i.test(text)) return true;
  return [...text.matchAll(stringsAndNumbers)].every(
    ([token, , exponent = "0"]) => token.startsWith('"') || token.length + Math.abs(Number(exponent)) <= maxDigits,
  );
}

export function jsonRule(binary: boolean): Rule {
  return {
    makePlain: neverPlain,
    convert(text) {
      const bytes = Buffer.from(text);
      const end = endOfValue(bytes, skipSpace(bytes, 0, bytes.length), bytes.length, 0);
      if (end === tooDeep) return { reason: `is JSON that is nested more than ${maxDepth} deep` };
      if (end < 0 || skipSpace(bytes, end, bytes.length) < bytes.length) return { reason: "is not valid JSON" };
      return !binary || fitsJsonb(text)
        ? text
        : { reason: "holds a NUL, half of a surrogate pair or a huge number, which jsonb cannot store" };
    },
  };
}
