import { backslash, lineFeed, quote, standsAt } from "../bytes.js";
import { skipDigits } from "../values/rule.js";

/**
 * The grammar of JSON over bytes, since JSON.parse rounds numbers and drops repeated properties. Each `endOf` function
 * takes the offset at which something starts and gives the offset after it, or `malformed`.
 */

export const malformed = -1;
export const tooDeep = -2;
export const maxDepth = 100;

export const comma = 0x2c;
const colon = 0x3a;
export const openBracket = 0x5b;
export const closeBracket = 0x5d;
export const openBrace = 0x7b;
export const closeBrace = 0x7d;

const literals = new Map(["true", "false", "null"].map((word) => [word.charCodeAt(0), Buffer.from(word)]));
const escape = /^(["\\/bfnrt]|u[0-9a-fA-F]{4})/;

export function isSpace(byte: number | undefined): boolean {
  return byte === 0x20 || byte === lineFeed || byte === 0x0d || byte === 0x09;
}

export function skipSpace(bytes: Buffer, at: number, end: number): number {
  while (at < end && isSpace(bytes[at])) at++;
  return at;
}

/** Stops at the first byte of a string that does not stand for itself: a quote, a backslash or a control character. */
export function skipUnescaped(bytes: Buffer, at: number, end: number): number {
  for (; at < end; at++) {
    const byte = bytes[at]!;
    if (byte === quote || byte === backslash || byte < 0x20) break;
  }
  return at;
}

export function endOfString(bytes: Buffer, at: number, end: number): number {
  if (bytes[at] !== quote) return malformed;
  for (at++; (at = skipUnescaped(bytes, at, end)) < end; at += 2) {
    if (bytes[at] === quote) return at + 1;
    if (bytes[at] !== backslash || !escape.test(bytes.toString("latin1", at + 1, at + 6))) break;
  }
  return malformed;
}

/** Passes the colon after a property's name, and gives the start of its value. */
export function startOfValue(bytes: Buffer, endOfName: number, end: number): number {
  if (endOfName < 0) return malformed;
  const at = skipSpace(bytes, endOfName, end);
  return at < end && bytes[at] === colon ? skipSpace(bytes, at + 1, end) : malformed;
}

/** @param depth The number of arrays and objects around the value. Past `maxDepth` the result is `tooDeep`. */
export function endOfValue(bytes: Buffer, at: number, end: number, depth: number): number {
  if (at < 0 || at >= end) return malformed;
  const first = bytes[at]!;
  if (first === quote) return endOfString(bytes, at, end);
  if (first === openBrace || first === openBracket) return endOfNested(bytes, at, end, depth + 1);
  return first < 0x40 ? endOfNumber(bytes, at, end) : endOfLiteral(bytes, at, end);
}

function endOfNested(bytes: Buffer, at: number, end: number, depth: number): number {
  if (depth > maxDepth) return tooDeep;
  const close = bytes[at] === openBrace ? closeBrace : closeBracket;
  at = skipSpace(bytes, at + 1, end);
  if (at < end && bytes[at] === close) return at + 1;
  for (;;) {
    if (close === closeBrace) at = startOfValue(bytes, endOfString(bytes, at, end), end);
    at = endOfValue(bytes, at, end, depth);
    if (at < 0) return at;
    at = skipSpace(bytes, at, end);
    if (at === end || (bytes[at] !== comma && bytes[at] !== close)) return malformed;
    if (bytes[at] === close) return at + 1;
    at = skipSpace(bytes, at + 1, end);
  }
}

function endOfNumber(bytes: Buffer, at: number, end: number): number {
  if (bytes[at] === 0x2d) at++;
  at = at < end && bytes[at] === 0x30 ? at + 1 : endOfDigits(bytes, at, end);
  if (at > 0 && at < end && bytes[at] === 0x2e) at = endOfDigits(bytes, at + 1, end);
  if (at > 0 && at < end && (bytes[at]! | 0x20) === 0x65) {
    const isSigned = bytes[at + 1] === 0x2b || bytes[at + 1] === 0x2d;
    at = endOfDigits(bytes, at + (isSigned ? 2 : 1), end);
  }
  return at;
}

function endOfDigits(bytes: Buffer, at: number, end: number): number {
  const after = skipDigits(bytes, at, end);
  return after > at ? after : malformed;
}

function endOfLiteral(bytes: Buffer, at: number, end: number): number {
  const word = literals.get(bytes[at]!);
  return word && standsAt(bytes, at, end, word) ? at + word.length : malformed;
}
