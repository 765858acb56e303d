import { isAscii } from "node:buffer";
import { LadingError } from "../../domain/errors.js";
import { toUtf8 } from "../encodings.js";
import { asBuffer } from "../format.js";
import type { Block, Reading } from "../reader.js";
import { TypedLines } from "../typed-lines.js";
import { type JsonBlock, numbersPerPlace } from "./cut.js";
import { Properties } from "./properties.js";
import { type Flaw, JsonRecord } from "./record.js";
import { maxDepth } from "./syntax.js";

const reasons: Record<Exclude<Flaw, "too deep">, string> = {
  malformed: "is not valid JSON",
  "not an object": "is not a JSON object",
  "repeated property": "has the same property twice",
};

export function convert({ name, places, firstRecord, records, ...raw }: JsonBlock, reading: Reading): Block {
  const { encoding } = reading.feed;
  const bytes = asBuffer(raw.bytes);
  const isUtf8 = encoding === "UTF-8" ? toUtf8(bytes, encoding, name) === bytes : isAscii(bytes);
  const properties = new Properties(reading, name);
  const current = new JsonRecord(properties);
  const lines = new TypedLines(reading, bytes.length);

  function read(record: number, start: number, end: number): Flaw | undefined {
    if (isUtf8) return current.read(record, bytes, start, end);
    // Record by record, since decoding moves the offsets.
    const decoded = toUtf8(bytes.subarray(start, end), encoding, name);
    return current.read(record, decoded, 0, decoded.length);
  }

  for (let index = 0; index < records; index++) {
    const at = index * numbersPerPlace;
    const place = { record: firstRecord + index, line: places[at + 2]! };
    const flaw = read(place.record, places[at]! | 0, places[at + 1]! | 0);
    if (flaw === "too deep") throw nestedTooDeep(name, place.line);
    if (flaw) lines.writer.reject({ ...place, column: null, reason: reasons[flaw], text: current.text() });
    else lines.add(place, properties.layout, current);
  }
  return lines.writer.finish();
}

function nestedTooDeep(name: string, line: number): LadingError {
  return new LadingError(
    "limit-exceeded",
    `The record on line ${line} of ${name} is nested more than ${maxDepth} deep.`,
    "Ask the sender to check it.",
  );
}
