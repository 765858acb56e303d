import iconv from "iconv-lite";
import { hasCode, LadingError } from "../domain/errors.js";
import type { Encoding } from "../domain/feed.js";
import { decodeEntry, isDecodedFirst, toUtf8 } from "../records/encodings.js";
import { codeOf } from "../storage/failures.js";

/** Whole characters, wherever the bytes were cut, and without a byte-order mark. */
async function* decode(name: string, bytes: AsyncIterable<Buffer>, encoding: Encoding): AsyncIterable<string> {
  const isUtf8Already = isDecodedFirst(encoding) || encoding === "UTF-8";
  const decoder = new TextDecoder("utf-8", { fatal: true });
  try {
    for await (const part of isDecodedFirst(encoding) ? decodeEntry({ name, bytes }, encoding).bytes : bytes) {
      yield decoder.decode(isUtf8Already ? part : toUtf8(part, encoding, name), { stream: true });
    }
    yield decoder.decode();
  } catch (error) {
    if (!hasCode(error, "wrong-encoding") && codeOf(error) !== "ERR_ENCODING_INVALID_ENCODED_DATA") throw error;
    const finding = `The pieces of ${name} hold bytes that are not ${encoding} text.`;
    throw new LadingError("wrong-encoding", finding, "Have the sender correct SourceEncoding.");
  }
}

/** Writes text in another encoding, without a byte-order mark. No character is ever replaced by a likeness. */
export async function* recode(
  name: string,
  bytes: AsyncIterable<Buffer>,
  from: Encoding,
  to: Encoding,
): AsyncIterable<Buffer> {
  for await (const text of decode(name, bytes, from)) {
    const encoded = iconv.encode(text, to);
    if (!to.startsWith("UTF-") && iconv.decode(encoded, to) !== text) {
      const finding = `${name} holds a character that ${to} cannot write.`;
      throw new LadingError("wrong-encoding", finding, "Set the transfer's `encoding` to UTF-8.");
    }
    yield encoded;
  }
}
