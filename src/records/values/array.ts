import type { ValueType } from "../../domain/column.js";
import { closeBracket, endOfValue, skipSpace } from "../json/syntax.js";
import type { Value, ValueConverter } from "./index.js";
import { isUnfit, neverPlain, type Converted, type Rule } from "./rule.js";

type Nested = Exclude<Value, undefined> | Nested[];

const maxDimensions = 6;

/** @param text Valid JSON. */
function readJson(text: string, nests: boolean): Nested[] {
  const bytes = Buffer.from(text);
  const items: Nested[] = [];
  for (let at = skipSpace(bytes, 1, bytes.length); at < bytes.length && bytes[at] !== closeBracket;) {
    const end = endOfValue(bytes, at, bytes.length, 0);
    const item = bytes.toString("utf8", at, end);
    if (item === "null") items.push(null);
    else if (item.startsWith('"')) items.push({ kind: "string", text: JSON.parse(item) as string });
    else items.push(nests && item.startsWith("[") ? readJson(item, nests) : { kind: "json", text: item });
    at = skipSpace(bytes, skipSpace(bytes, end, bytes.length) + 1, bytes.length);
  }
  return items;
}

/** Postgres's own `{a,"b c",NULL}`. Gives undefined if it is malformed. */
function readLiteral(text: string): Nested[] | undefined {
  const tokens = /\s*(?:([{},])|"([^"\\]*(?:\\[^][^"\\]*)*)"|([^{},"\\]+))/y;
  const open: Nested[][] = [[]];
  let previous = ",";
  while (tokens.lastIndex < text.length) {
    const [token, mark, quoted, bare] = tokens.exec(text) ?? [];
    const expectsItem = previous === "," || previous === "{";
    const isInPlace = mark === "}" ? previous !== "," : (mark === ",") !== expectsItem;
    if (token === undefined || !isInPlace || (open.length === 1 && mark !== "{")) return undefined;
    if (mark === "{" && open.push([]) > maxDimensions + 1) return undefined;
    if (mark === "}") open.at(-2)!.push(open.pop()!);
    if (quoted !== undefined) open.at(-1)!.push(quoted.replace(/\\([^])/g, "$1"));
    if (bare !== undefined) open.at(-1)!.push(/^null\s*$/i.test(bare) ? null : bare.trimEnd());
    previous = mark ?? "item";
  }
  return open.length === 1 ? (open[0]![0] as Nested[]) : undefined;
}

function readArray(text: string, element: ValueType): Nested[] | undefined {
  if (!text.startsWith("[")) return readLiteral(text);
  const bytes = Buffer.from(text);
  return endOfValue(bytes, 0, bytes.length, 0) === bytes.length ? readJson(text, element.kind !== "json") : undefined;
}

/** The length of each dimension, or undefined where rows differ or are empty, which Postgres cannot hold. */
function shapeOf(item: Nested): number[] | undefined {
  if (!Array.isArray(item)) return [];
  const [first, ...others] = item.map(shapeOf);
  return first && others.every((shape) => shape?.join() === first.join()) ? [item.length, ...first] : undefined;
}

function literalOf(item: Nested, converter: ValueConverter): Converted {
  if (Array.isArray(item)) {
    const parts = item.map((inner) => literalOf(inner, converter));
    return parts.find(isUnfit) ?? `{${(parts as string[]).join(",")}}`;
  }
  const converted = item === null ? null : converter.convert(item);
  if (isUnfit(converted)) return { reason: `has an element that ${converted.reason}` };
  return converted === null ? "NULL" : `"${converted.replace(/["\\]/g, "\\$&")}"`;
}

/** Takes a JSON array or a Postgres literal, and holds each element to its own rule. */
export function arrayRule(element: ValueType, converter: ValueConverter): Rule {
  return {
    makePlain: neverPlain,
    convert(text) {
      const items = readArray(text.trim(), element);
      if (!items) return { reason: "is not an array, such as [1,2] or {1,2}" };
      const dimensions = items.length === 0 ? 1 : (shapeOf(items)?.length ?? Infinity);
      if (dimensions > maxDimensions) return { reason: "is an array whose rows are empty, uneven or nested too deep" };
      return literalOf(items, converter);
    },
  };
}
