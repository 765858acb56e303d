import iconv from "iconv-lite";

export interface Decoded {
  /** A character that is cut off at the end is left out. */
  text: string;
  encoding: string;
  /** False when the encoding is unknown, or some bytes do not fit it. */
  fits: boolean;
}

/** Decodes by XML's own rule: the byte-order mark, then the declaration, then UTF-8. */
export function decodeXml(bytes: Buffer): Decoded {
  const encoding = encodingOf(bytes);
  if (!iconv.encodingExists(encoding)) return { text: bytes.toString("latin1"), encoding, fits: false };
  const text = iconv.getDecoder(encoding).write(bytes);
  return { text, encoding, fits: !text.includes("\uFFFD") };
}

function encodingOf(bytes: Buffer): string {
  const start = bytes.toString("latin1", 0, 200);
  if (/^(\xFF\xFE|[<\s]\0)/.test(start)) return "UTF-16LE";
  if (/^(\xFE\xFF|\0[<\s])/.test(start)) return "UTF-16BE";
  const declared = /^\s*<\?xml\s[^>]*?encoding\s*=\s*["']([^"']+)["']/.exec(start)?.[1];
  // .NET declares UTF-16 in text that is then saved as UTF-8. A declaration that reads as ASCII is not in UTF-16.
  return declared === undefined || /^utf-?16/i.test(declared) ? "UTF-8" : declared;
}
