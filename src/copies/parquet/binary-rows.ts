import type { ValueType } from "../../domain/column.js";
import { decoderOf, type Decoder } from "./types.js";

/** The signature, the flags and the length of an extension that Postgres never writes. */
const copyHeaderBytes = 19;
/** The number of dimensions, the flags, the element type, and the length and lower bound of the one dimension. */
const arrayHeaderBytes = 20;
const endOfRows = -1;
const nullLength = -1;

/** Takes a value that follows its length, and gives the offset of the next. */
function takeValue(bytes: Buffer, at: number, decode: Decoder, values: unknown[]): number {
  const length = bytes.readInt32BE(at);
  const start = at + 4;
  const end = start + Math.max(length, 0);
  values.push(length === nullLength ? null : decode(bytes, start, end));
  return end;
}

/** An empty array ends before its first dimension. */
function arrayOf(decode: Decoder): Decoder {
  return (bytes, start, end) => {
    const elements: unknown[] = [];
    for (let at = start + arrayHeaderBytes; at < end;) at = takeValue(bytes, at, decode, elements);
    return elements;
  };
}

/** Turns the output of a binary COPY into the values of each column. Nothing passes through a Date or a double. */
export function columnsIn(bytes: Buffer, types: ValueType[]): unknown[][] {
  const decoders = types.map((type) => (type.kind === "array" ? arrayOf(decoderOf(type)) : decoderOf(type)));
  const columns = types.map((): unknown[] => []);
  let at = copyHeaderBytes;
  while (bytes.readInt16BE(at) !== endOfRows) {
    at += 2;
    for (let index = 0; index < columns.length; index++) at = takeValue(bytes, at, decoders[index]!, columns[index]!);
  }
  return columns;
}
