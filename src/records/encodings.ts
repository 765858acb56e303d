import { isAscii, isUtf8 } from "node:buffer";
import iconv from "iconv-lite";
import { LadingError } from "../domain/errors.js";
import type { Encoding } from "../domain/feed.js";
import type { Entry } from "./format.js";

const utf8Mark = Buffer.from([0xef, 0xbb, 0xbf]);
const utf16Marks = { "UTF-16LE": Buffer.from([0xff, 0xfe]), "UTF-16BE": Buffer.from([0xfe, 0xff]) };

/** What iconv-lite puts for bytes that do not fit. Only the Unicode encodings can hold it themselves. */
const replacement = "\uFFFD";

/**
 * In these, a byte of a character can look like a delimiter (the second of Shift_JIS ポ is `|`), so a file is turned
 * into UTF-8 before it is cut. The others are cut as they are, and decoded block by block.
 */
export function isDecodedFirst(encoding: Encoding): boolean {
  return encoding.startsWith("UTF-16") || encoding === "Shift_JIS" || encoding === "EUC-JP";
}

/** Decodes whole characters of UTF-8 or a single-byte encoding. `name` is the file's, for the error. */
export function toUtf8(bytes: Buffer, encoding: Encoding, name: string): Buffer {
  if (encoding === "UTF-8") {
    if (!isUtf8(bytes)) throw wrongEncoding(name, encoding);
    return bytes;
  }
  if (isAscii(bytes)) return bytes;
  const text = iconv.decode(bytes, encoding);
  if (text.includes(replacement)) throw wrongEncoding(name, encoding);
  return Buffer.from(text);
}

/** The length of the byte-order mark at the start of a file, which must not be another encoding's. */
export function byteOrderMarkLength(head: Buffer, encoding: Encoding, name: string): number {
  const hasUtf8Mark = startsWith(head, utf8Mark);
  if (hasUtf8Mark && encoding !== "UTF-8") throw wrongEncoding(name, encoding, "UTF-8");
  if (Object.values(utf16Marks).some((mark) => startsWith(head, mark))) throw wrongEncoding(name, encoding, "UTF-16");
  return hasUtf8Mark ? utf8Mark.length : 0;
}

/** Turns a stream in one of the encodings that are decoded first into UTF-8. */
export function decodeEntry(entry: Entry, encoding: Encoding): Entry {
  const bytes = encoding.startsWith("UTF-16") ? decodeUtf16(entry, encoding) : decodeJapanese(entry, encoding);
  return { name: entry.name, bytes };
}

async function* decodeJapanese({ name, bytes }: Entry, encoding: Encoding): AsyncIterable<Buffer> {
  const decoder = iconv.getDecoder(encoding);
  const checked = (text = ""): Buffer => {
    if (text.includes(replacement)) throw wrongEncoding(name, encoding);
    return Buffer.from(text);
  };
  for await (const part of bytes) yield checked(decoder.write(part));
  yield checked(decoder.end());
}

async function* decodeUtf16({ name, bytes }: Entry, encoding: Encoding): AsyncIterable<Buffer> {
  let order: Encoding | undefined;
  let held = Buffer.alloc(0);
  for await (const part of bytes) {
    const units = Buffer.concat([held, part]);
    let whole = units.length - (units.length % 2);
    if (whole > 0) {
      order ??= byteOrderOf(units, encoding, name);
      const last = order === "UTF-16LE" ? units.readUInt16LE(whole - 2) : units.readUInt16BE(whole - 2);
      if (last >= 0xd800 && last < 0xdc00) whole -= 2; // The first half of a pair waits for the second.
      const text = iconv.decode(units.subarray(0, whole), order, { stripBOM: false });
      if (/\p{Surrogate}/u.test(text)) throw wrongEncoding(name, encoding);
      yield Buffer.from(text);
    }
    held = units.subarray(whole);
  }
  if (held.length > 0) throw wrongEncoding(name, encoding);
}

/** Without a mark, the zero byte of a leading ASCII character shows the order. */
export function byteOrderOf(head: Buffer, encoding: Encoding, name: string): Encoding {
  const marked = (["UTF-16LE", "UTF-16BE"] as const).find((order) => startsWith(head, utf16Marks[order]));
  if (encoding !== "UTF-16") {
    if (marked && marked !== encoding) throw wrongEncoding(name, encoding, marked);
    return encoding;
  }
  if (marked) return marked;
  if (head[0] === 0) return "UTF-16BE";
  if (head[1] === 0) return "UTF-16LE";
  throw wrongEncoding(name, encoding);
}

function startsWith(bytes: Buffer, mark: Buffer): boolean {
  return mark.equals(bytes.subarray(0, mark.length));
}

export function wrongEncoding(name: string, declared: Encoding, marked?: Encoding): LadingError {
  return new LadingError(
    "wrong-encoding",
    marked
      ? `${name} starts with the byte-order mark of ${marked}, but is read as ${declared}.`
      : `${name} holds bytes that are not ${declared} text.`,
    "Set the feed's `encoding` to the one that the sender writes.",
  );
}
