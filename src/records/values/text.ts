import { standsAt } from "../bytes.js";
import { neverPlain, notPlain, type Rule } from "./rule.js";

export function textRule(maxLength = Infinity): Rule {
  return {
    makePlain: (_, start, end) => (end - start <= maxLength ? end : notPlain),
    convert: (text) =>
      text.length <= maxLength || [...text].length <= maxLength
        ? text
        : { reason: `is longer than the ${maxLength} characters that the column holds` },
  };
}

/** Plain where the bytes are one of a few words. */
function oneOf(words: string[]): Rule["makePlain"] {
  const byFirstByte: Buffer[][] = Array.from({ length: 256 }, () => []);
  for (const word of words.filter(Boolean).map((text) => Buffer.from(text))) byFirstByte[word[0]!]!.push(word);
  return (bytes, start, end) => {
    for (const word of byFirstByte[bytes[start]!]!) {
      if (word.length === end - start && standsAt(bytes, start, end, word)) return end;
    }
    return notPlain;
  };
}

export const booleanRule: Rule = {
  makePlain: oneOf(["true", "false", "t", "f", "1", "0", "Y", "N", "TRUE", "FALSE", "True", "False"]),
  convert(text) {
    if (/^\s*(t|true|y|yes|on|1)\s*$/i.test(text)) return "t";
    return /^\s*(f|false|n|no|off|0)\s*$/i.test(text)
      ? "f"
      : { reason: "is none of true, false, yes, no, Y, N, 1 and 0" };
  },
};

export function enumRule(labels: string[]): Rule {
  const known = new Set(labels);
  return {
    makePlain: oneOf(labels),
    convert: (text) =>
      [text, text.trim()].find((label) => known.has(label)) ?? { reason: "is no label of the column's enum" },
  };
}

const isHex = (byte: number): boolean => (byte - 0x30) >>> 0 < 10 || ((byte | 0x20) - 0x61) >>> 0 < 6;

export const uuidRule: Rule = {
  makePlain(bytes, start, end) {
    if (end - start !== 36) return notPlain;
    for (let at = 0; at < 36; at++) {
      const isHyphen = at === 8 || at === 13 || at === 18 || at === 23;
      if (isHyphen ? bytes[start + at] !== 0x2d : !isHex(bytes[start + at]!)) return notPlain;
    }
    return end;
  },
  convert(text) {
    const bare = text.trim().replace(/^\{(.*)\}$/, "$1");
    return /^[\da-f]{8}(-?[\da-f]{4}){3}-?[\da-f]{12}$/i.test(bare) ? bare : { reason: "is not a UUID" };
  },
};

/** Without the mark, hex and base64 would be stored as their own letters. */
export const byteaRule: Rule = {
  makePlain: neverPlain,
  convert: (text) =>
    /^\\x[\da-f]*$/i.test(text) && text.length % 2 === 0
      ? `\\x${text.slice(2)}`
      : { reason: "is not bytes, which are written as \\x and pairs of hex digits" },
};

/** Postgres judges these while they are staged. */
export const otherRule: Rule = textRule();
