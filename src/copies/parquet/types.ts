import type { SchemaElement } from "hyparquet-writer";
import type { ValueType } from "../../domain/column.js";
import type { CopyField } from "../../domain/copy.js";

/** Reads one value, which is not NULL, from Postgres's binary format, as the Parquet writer takes it. */
export type Decoder = (bytes: Buffer, start: number, end: number) => unknown;

interface Leaf {
  element: Omit<SchemaElement, "name">;
  decode: Decoder;
}

/** Postgres counts from 2000, and Parquet from 1970. */
const daysTo2000 = 10_957;
const microsTo2000 = BigInt(daysTo2000) * 86_400_000_000n;

/** Most readers turn a wider decimal into a double, or refuse it. */
const maxDecimalDigits = 38;

const asBytes: Decoder = (bytes, start, end) => new Uint8Array(bytes.buffer, bytes.byteOffset + start, end - start);
const asInt64: Decoder = (bytes, start) => bytes.readBigInt64BE(start);

const string: Leaf = {
  element: { type: "BYTE_ARRAY", converted_type: "UTF8", logical_type: { type: "STRING" } },
  decode: asBytes,
};

const integers: Record<2 | 4 | 8, Leaf> = {
  2: { element: { type: "INT32", converted_type: "INT_16" }, decode: (bytes, start) => bytes.readInt16BE(start) },
  4: { element: { type: "INT32" }, decode: (bytes, start) => bytes.readInt32BE(start) },
  8: { element: { type: "INT64" }, decode: asInt64 },
};

const floats: Record<4 | 8, Leaf> = {
  4: { element: { type: "FLOAT" }, decode: (bytes, start) => bytes.readFloatBE(start) },
  8: { element: { type: "DOUBLE" }, decode: (bytes, start) => bytes.readDoubleBE(start) },
};

/** A numeric comes as text with exactly `scale` decimals. Where DECIMAL cannot hold every value, it stays text. */
function decimal(precision = Infinity, scale = 0): Leaf {
  if (precision > maxDecimalDigits || scale < 0 || scale > precision) return string;
  const storage =
    precision <= 18 ? ({ type: "INT64" } as const) : ({ type: "FIXED_LEN_BYTE_ARRAY", type_length: 16 } as const);
  return {
    element: {
      ...storage,
      converted_type: "DECIMAL",
      precision,
      scale,
      logical_type: { type: "DECIMAL", precision, scale },
    },
    decode: (bytes, start, end) => BigInt(bytes.toString("latin1", start, end).replace(".", "")),
  };
}

function leafOf(type: ValueType): Leaf {
  switch (type.kind) {
    case "integer":
      return integers[type.bytes];
    case "float":
      return floats[type.bytes];
    case "numeric":
      return decimal(type.precision, type.scale);
    case "boolean":
      return { element: { type: "BOOLEAN" }, decode: (bytes, start) => bytes[start] === 1 };
    case "date":
      return {
        element: { type: "INT32", converted_type: "DATE", logical_type: { type: "DATE" } },
        decode: (bytes, start) => bytes.readInt32BE(start) + daysTo2000,
      };
    case "time":
      return {
        element: { type: "INT64", logical_type: { type: "TIME", unit: "MICROS", isAdjustedToUTC: false } },
        decode: asInt64,
      };
    case "timestamp":
      return {
        element: { type: "INT64", logical_type: { type: "TIMESTAMP", unit: "MICROS", isAdjustedToUTC: type.zoned } },
        decode: (bytes, start) => bytes.readBigInt64BE(start) + microsTo2000,
      };
    case "uuid":
      return {
        element: { type: "FIXED_LEN_BYTE_ARRAY", type_length: 16, logical_type: { type: "UUID" } },
        decode: asBytes,
      };
    case "bytea":
      return { element: { type: "BYTE_ARRAY" }, decode: asBytes };
    case "json":
      return {
        element: { type: "BYTE_ARRAY", converted_type: "JSON", logical_type: { type: "JSON" } },
        decode: asBytes,
      };
    default:
      return string;
  }
}

/** The schema of one field, depth first. */
function elementsOf(name: string, type: ValueType): SchemaElement[] {
  if (type.kind !== "array") return [{ name, repetition_type: "OPTIONAL", ...leafOf(type).element }];
  return [
    { name, repetition_type: "OPTIONAL", converted_type: "LIST", logical_type: { type: "LIST" }, num_children: 1 },
    { name: "list", repetition_type: "REPEATED", num_children: 1 },
    ...elementsOf("element", type.element),
  ];
}

export function schemaOf(fields: CopyField[]): SchemaElement[] {
  return [{ name: "root", num_children: fields.length }, ...fields.flatMap(({ name, type }) => elementsOf(name, type))];
}

/** For an array, that of its elements. */
export function decoderOf(type: ValueType): Decoder {
  return leafOf(type.kind === "array" ? type.element : type).decode;
}
