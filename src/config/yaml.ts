import {
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  visit,
  type Document,
  type ErrorCode,
} from "yaml";
import { settingsError } from "./mistakes.js";
import type { KeyPath } from "./shapes.js";

export interface SettingsDocument {
  /** Each scalar is the text that was typed, so `0042` keeps its zeros. A key without a value holds null. */
  written: unknown;
  /** The line of a key, or else of the nearest key above it. */
  lineOf: (path: KeyPath) => number | undefined;
}

// The parser's own messages quote the file, which may hold secrets.
const quoteIt =
  "Put quotes around a value that holds ${...}, a colon or a comma, or that starts with * ! & % @ | or >.";
const syntaxAdvice: Partial<Record<ErrorCode, string>> = {
  DUPLICATE_KEY: "This key is set twice. Remove one.",
  TAB_AS_INDENT: "Indent with spaces, not tabs.",
  BAD_INDENT: "Line up the keys of one group, and close every bracket.",
  BAD_DQ_ESCAPE: "Put single quotes around a value that holds a backslash.",
  MULTIPLE_DOCS: "A second document starts here. Remove the ---.",
  MISSING_CHAR: "A closing quote, a colon, a comma or a space is missing.",
};

/** Under these keys, `NULL` and `~` are what a sender or a password says. Elsewhere they mean unset. */
const literalKeys = ["nullText", "delimiter", "fields", "purgeWhen", "password", "passphrase"];

export function readYaml(text: string, file: string): SettingsDocument {
  const lines = text.split(/\r\n?|\n/);
  const lineCounter = new LineCounter();
  const document = parseDocument(lines.join("\n"), {
    lineCounter,
    merge: true,
    prettyErrors: false,
    logLevel: "error",
  });
  const lineAt = (offset: number): number => lineCounter.linePos(offset).line;

  const fault = firstFault(document);
  if (fault) {
    const line = lineAt(fault.offset);
    const advice = lines[line - 1]?.includes("\u00A0") ? "Retype the no-break space in this line." : fault.advice;
    throw settingsError(file, [{ path: [], line, message: `This is not valid YAML. ${advice}` }]);
  }

  keepAsTyped(document);
  return {
    written: toValues(document, file),
    lineOf: (path) => {
      const offset = offsetOf(document.contents, path);
      return offset === undefined ? undefined : lineAt(offset);
    },
  };
}

/** Only the first, since those after it mostly follow from it. */
function firstFault(document: Document): { offset: number; advice: string } | undefined {
  // A warning counts too: `password: !abc` is an unknown tag on an empty value.
  const faults = [...document.errors, ...document.warnings].map(({ code, pos }) => ({
    offset: pos[0],
    advice: syntaxAdvice[code] ?? `Check the indentation. ${quoteIt}`,
  }));
  visit(document, {
    Alias: (_, alias, ancestors) => {
      const target = alias.resolve(document);
      if (!target || ancestors.includes(target)) faults.push({ offset: alias.range?.[0] ?? 0, advice: quoteIt });
    },
  });
  return faults[0];
}

function keepAsTyped(document: Document): void {
  visit(document, {
    Scalar: (role, scalar, ancestors) => {
      const keysAbove = ancestors.filter(isPair).map(({ key }) => String(key));
      const isLiteral = role === "key" || keysAbove.slice(-2).some((key) => literalKeys.includes(key));
      const isUnset = scalar.value === null && (scalar.source === "" || !isLiteral);
      const isMergeKey = typeof scalar.value === "symbol";
      if (!isUnset && !isMergeKey) scalar.value = scalar.source;
    },
  });
}

function toValues(document: Document, file: string): unknown {
  try {
    return document.toJS({ maxAliasCount: 10_000 });
  } catch {
    throw settingsError(file, [
      { path: [], message: "A << merges something that is not a group of settings, or aliases multiply too far." },
    ]);
  }
}

function offsetOf(node: unknown, [key, ...rest]: KeyPath): number | undefined {
  if (isSeq(node)) {
    const item = node.items[Number(key)];
    return isNode(item) ? item.range?.[0] : undefined;
  }
  const pair = isMap(node) ? node.items.find((pair) => isScalar(pair.key) && pair.key.value === key) : undefined;
  return isScalar(pair?.key) ? (offsetOf(pair.value, rest) ?? pair.key.range?.[0]) : undefined;
}
