import iconv from "iconv-lite";
import { LadingError } from "../domain/errors.js";
import { separatorTexts, type Encoding } from "../domain/feed.js";
import { byteOrderOf } from "../records/encodings.js";
import { RecordEnds, type RecordRules } from "./record-ends.js";

/** A file or a piece's body. */
export interface Input {
  name: string;
  size: number;
  read(): AsyncIterable<Buffer>;
}

/** A file whose first bytes have been looked at. */
export interface Opened {
  /** UTF-16 with its byte order, and any other as it was declared. */
  encoding: Encoding;
  markLength: number;
  /** The byte-order mark and, where it was asked for, the first record with its separator. */
  header: Buffer;
  /** Must be read, or returned, to close the file. */
  rest: AsyncIterableIterator<Buffer>;
}

const longestHeader = 1024 * 1024;
const longestMark = 3;

export function byteOrderMark(encoding: Encoding): Buffer {
  return encoding.startsWith("UTF-") ? iconv.encode("\uFEFF", encoding) : Buffer.alloc(0);
}

export async function open(file: Input, rules: RecordRules, hasHeader: boolean): Promise<Opened> {
  const parts = file.read()[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  const readMore = async (): Promise<Buffer | undefined> => {
    const next = await parts.next();
    if (next.done) return undefined;
    head = Buffer.concat([head, next.value]);
    return next.value;
  };

  try {
    while (head.length < longestMark && (await readMore()));
    const encoding = rules.encoding === "UTF-16" ? orderOf(head, file.name) : rules.encoding;
    const mark = byteOrderMark(encoding);
    const markLength = mark.equals(head.subarray(0, mark.length)) ? mark.length : 0;

    const ends = new RecordEnds({ ...rules, encoding }, markLength);
    let headerEnd = hasHeader ? undefined : markLength;
    for (let part: Buffer | undefined = head.subarray(markLength); headerEnd === undefined;) {
      [headerEnd] = part ? ends.in(part) : [head.length];
      if ((headerEnd ?? head.length) > longestHeader) throw endlessHeader(file.name, rules);
      if (headerEnd === undefined) part = await readMore();
    }
    return { encoding, markLength, header: head.subarray(0, headerEnd), rest: resume(head.subarray(headerEnd), parts) };
  } catch (error) {
    await parts.return?.();
    throw error;
  }
}

/** Without its mark and its separator, so that headers compare across files and encodings. */
export function headerText({ header, markLength, encoding }: Opened, { recordSeparator }: RecordRules): string {
  const text = iconv.decode(header.subarray(markLength), encoding);
  const separator = separatorTexts[recordSeparator];
  return text.endsWith(separator) ? text.slice(0, -separator.length) : text;
}

function orderOf(head: Buffer, name: string): Encoding {
  return head.length === 0 ? "UTF-16LE" : byteOrderOf(head, "UTF-16", name);
}

/** A generator would not do: returning one that has not started leaves the file under it open. */
function resume(first: Buffer, parts: AsyncIterator<Buffer>): AsyncIterableIterator<Buffer> {
  const held = [first];
  return {
    next: () => (held.length > 0 ? Promise.resolve({ value: held.pop()! }) : parts.next()),
    return: async () => (await parts.return?.()) ?? { done: true, value: undefined },
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}

function endlessHeader(name: string, { recordSeparator }: RecordRules): LadingError {
  const finding = `${name} has no header: no ${recordSeparator} ends a record in its first megabyte.`;
  return new LadingError("pieces-conflict", finding, "Check the record separator.");
}
