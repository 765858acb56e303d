import type { Bytes } from "./storage.js";
export interface Part {
  bytes: Buffer;
  index: number;
  /** Where it starts in the whole. */
  position: number;
  last: boolean;
}

/** Cuts bytes of unknown length into parts of the sizes asked for. There is always a last part, if only an empty one. */
export async function* partsOf(bytes: Bytes, sizeOf: (index: number) => number): AsyncIterable<Part> {
  let gathered: Uint8Array[] = [];
  let length = 0;
  let index = 0;
  let position = 0;
  for await (let rest of bytes) {
    while (length + rest.length > sizeOf(index)) {
      const room = sizeOf(index) - length;
      yield { bytes: Buffer.concat([...gathered, rest.subarray(0, room)]), index, position, last: false };
      position += sizeOf(index++);
      rest = rest.subarray(room);
      gathered = [];
      length = 0;
    }
    gathered.push(rest);
    length += rest.length;
  }
  yield { bytes: Buffer.concat(gathered), index, position, last: true };
}
