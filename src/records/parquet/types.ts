import { isUtf8 } from "node:buffer";
import type { ConvertedType, LogicalType, SchemaElement } from "hyparquet";
import { DEFAULT_PARSERS, parseFloat16 } from "hyparquet/src/convert.js";
import type { ValueType } from "../../domain/column.js";
import { LadingError } from "../../domain/errors.js";
import { asBuffer } from "../format.js";
import type { TypedValue } from "../values/index.js";
import { dateText, int96Text, intervalText, timestampText, timeText } from "./moments.js";
import { decimalText, doubleValue, floatValue } from "./numbers.js";
import type { Stored } from "./pages.js";
import { nameOf, type Node } from "./schema.js";

/** Gives the exact text of a leaf's values. Whether its column can hold that is for the column's rule to say. */
export type Speller = (stored: Stored) => TypedValue;

/** What the annotations of older writers mean. Those not listed have the same name, or add nothing. */
const modernTypes: Partial<Record<ConvertedType, LogicalType>> = {
  UTF8: { type: "STRING" },
  TIME_MILLIS: { type: "TIME", unit: "MILLIS", isAdjustedToUTC: true },
  TIME_MICROS: { type: "TIME", unit: "MICROS", isAdjustedToUTC: true },
  TIMESTAMP_MILLIS: { type: "TIMESTAMP", unit: "MILLIS", isAdjustedToUTC: true },
  TIMESTAMP_MICROS: { type: "TIMESTAMP", unit: "MICROS", isAdjustedToUTC: true },
  MAP_KEY_VALUE: { type: "MAP" },
};

export function logicalTypeOf(element: SchemaElement): LogicalType | undefined {
  const { logical_type: logical, converted_type: old, precision = 0, scale = 0 } = element;
  if (logical?.type || !old) return logical;
  if (old === "DECIMAL") return { type: old, precision, scale };
  const [, unsigned, bits] = /^(U?)INT_(\d+)$/.exec(old) ?? [];
  if (bits) return { type: "INTEGER", bitWidth: Number(bits), isSigned: !unsigned };
  return modernTypes[old] ?? ({ type: old } as LogicalType);
}

/** Older writers leave strings unmarked, so bytes are text too, unless their column can hold bytes. */
export function holdsText({ element }: Node, target: ValueType): boolean {
  const logical = logicalTypeOf(element);
  if (logical) return logical.type === "STRING" || logical.type === "ENUM";
  return Boolean(element.type?.endsWith("BYTE_ARRAY")) && target.kind !== "bytea" && target.kind !== "json";
}

/** @param target The type of the column, or of its elements if it is an array. */
export function spellerOf(leaf: Node, target: ValueType, fileName: string): Speller {
  const decoded = (stored: Stored): string => {
    if (!isUtf8(stored as Uint8Array)) throw notText(leaf, fileName);
    return asBuffer(stored as Uint8Array).toString();
  };
  if (holdsText(leaf, target)) return (stored) => ({ kind: "string", text: decoded(stored) });

  const logical = logicalTypeOf(leaf.element);
  switch (logical?.type) {
    case undefined:
      if (logical) throw unstorable(leaf, fileName);
      return physicalSpeller(leaf.element, target);
    case "NULL":
      return physicalSpeller(leaf.element, target);
    case "INTEGER":
      if (logical.isSigned) return physicalSpeller(leaf.element, target);
      return (stored) => json(String(typeof stored === "bigint" ? BigInt.asUintN(64, stored) : Number(stored) >>> 0));
    case "DECIMAL":
      return (stored) => json(decimalText(stored, logical.scale));
    case "FLOAT16":
      return (stored) => doubleValue(parseFloat16(stored as Uint8Array)!);
    case "JSON":
      return (stored) => json(decoded(stored));
    case "UUID":
      return (stored) => standard(DEFAULT_PARSERS.uuidFromBytes(stored as Uint8Array) as string);
    case "DATE":
      return (stored) => standard(dateText(stored as number));
    case "TIME":
      return (stored) => standard(timeText(BigInt(stored as number | bigint), logical.unit));
    case "TIMESTAMP":
      return (stored) => standard(timestampText(stored as bigint, logical.unit) + (logical.isAdjustedToUTC ? "Z" : ""));
    case "INTERVAL":
      return (stored) => standard(intervalText(stored as Uint8Array));
    default:
      throw unstorable(leaf, fileName);
  }
}

function physicalSpeller({ type }: SchemaElement, target: ValueType): Speller {
  switch (type) {
    case "FLOAT":
      return target.kind === "float" && target.bytes === 8 ? spellDouble : (stored) => floatValue(stored as number);
    case "DOUBLE":
      return spellDouble;
    case "INT96":
      // It does not say whether it is an instant. Spark's is one, in UTC.
      return (stored) => standard(int96Text(stored as Uint8Array) + (isWallClock(target) ? "" : "Z"));
    case "BYTE_ARRAY":
    case "FIXED_LEN_BYTE_ARRAY":
      return (stored) => standard(`\\x${asBuffer(stored as Uint8Array).toString("hex")}`);
    default:
      return (stored) => json(String(stored));
  }
}

const spellDouble: Speller = (stored) => doubleValue(stored as number);
const json = (text: string): TypedValue => ({ kind: "json", text });
const standard = (text: string): TypedValue => ({ kind: "standard", text });

function isWallClock(target: ValueType): boolean {
  return target.kind === "date" || (target.kind === "timestamp" && !target.zoned);
}

export function unstorable(node: Node, fileName: string): LadingError {
  const type = logicalTypeOf(node.element)?.type;
  return new LadingError(
    "file-unreadable",
    `The field ${nameOf(node)} of ${fileName} has ${type ? `the Parquet type ${type}` : "an unknown Parquet type"}, which Lading cannot store exactly.`,
    "Ask the sender for it as a string or as JSON.",
  );
}

function notText(leaf: Node, fileName: string): LadingError {
  return new LadingError(
    "wrong-encoding",
    `The field ${nameOf(leaf)} of ${fileName} holds bytes that are not UTF-8 text.`,
    "Ask the sender for UTF-8, or load binary data into a bytea column.",
  );
}
