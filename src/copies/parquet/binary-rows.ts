import type { CopyField } from "../../domain/copy.js";
import { standsAt } from "../../records/bytes.js";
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

const recentValues = 1024;
const longestShared = 64;

/**
 * Gives a short text that has been seen lately as the same object again. Most columns repeat a few, and an object for
 * each costs a third more time, in garbage collection and in the writer's dictionary.
 */
function sharingRepeats(decode: Decoder): Decoder {
  const recent = new Array<Uint8Array | undefined>(recentValues);
  return (bytes, start, end) => {
    if (end - start > longestShared) return decode(bytes, start, end);
    let hash = 0;
    for (let at = start; at < end; at++) hash = (hash * 31 + bytes[at]!) & (recentValues - 1);
    const known = recent[hash];
    if (known?.length === end - start && standsAt(bytes, start, end, known)) return known;
    return (recent[hash] = decode(bytes, start, end) as Uint8Array);
  };
}

function columnDecoderOf({ type }: CopyField): Decoder {
  if (type.kind === "array") return arrayOf(decoderOf(type));
  return type.kind === "text" || type.kind === "enum" ? sharingRepeats(decoderOf(type)) : decoderOf(type);
}

/** Turns the output of a binary COPY into the values of each column. Nothing passes through a Date or a double. */
export function columnsIn(bytes: Buffer, fields: CopyField[]): unknown[][] {
  const decoders = fields.map(columnDecoderOf);
  const columns = fields.map((): unknown[] => []);
  let at = copyHeaderBytes;
  while (bytes.readInt16BE(at) !== endOfRows) {
    at += 2;
    for (let index = 0; index < columns.length; index++) at = takeValue(bytes, at, decoders[index]!, columns[index]!);
  }
  return columns;
}
