import { maxFilesPerDelivery } from "../domain/manifest.js";
import { localName } from "./elements.js";

/** What one pass over the tags shows. The XML parser cannot tell a document that is cut off from a broken one. */
export interface Outline {
  /** The root's local name, once it has been written. */
  root?: string;
  /** The text ends before the document does, and is in order so far. */
  cutOff: boolean;
  hasDoctype: boolean;
  hasTooManyFiles: boolean;
  /** The offset just past the manifest's own `</processType>`. */
  processTypeEnd?: number;
}

const markup = new RegExp(
  [
    /<!--[^]*?(?:-->|(?<openComment>$))/,
    /<\?[^]*?(?:\?>|(?<openInstruction>$))/,
    /<!\[CDATA\[[^]*?(?:\]\]>|$)/,
    /<!DOCTYPE\s+(?<doctype>[^\s<>[]+)(?=[\s>[])/,
    /<(?<closing>\/)?(?<tag>[^\s<>/!?]+)(?=[\s/>])[^<>"']*(?:(?:"[^<"]*"|'[^<']*')[^<>"']*){0,1000}>/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "gi",
);

export function outlineOf(text: string): Outline {
  const outline: Outline = { cutOff: false, hasDoctype: false, hasTooManyFiles: false };
  if (!/^\s*(<|$)/.test(text)) return outline;

  const open: string[] = [];
  let files = 0;
  for (const { 0: token, index, groups = {} } of text.matchAll(markup)) {
    const { doctype, closing, tag, openComment, openInstruction } = groups;
    if ((openComment ?? openInstruction) !== undefined) return { ...outline, cutOff: true };
    if (doctype) return { root: localName(doctype), ...outline, hasDoctype: true };
    if (!tag) continue;
    outline.root ??= localName(tag);
    if (outline.root !== "manifest") return outline;

    if (closing) {
      if (open.pop() !== tag) return outline;
      if (open.length === 1 && localName(tag) === "processtype") outline.processTypeEnd ??= index + token.length;
    } else {
      const isFile = open.length === 2 && localName(tag) === "file" && localName(open[1]!) === "files";
      if (isFile && ++files > maxFilesPerDelivery) return { ...outline, hasTooManyFiles: true };
      if (!token.endsWith("/>")) open.push(tag);
    }
  }
  return { ...outline, cutOff: outline.root === undefined || open.length > 0 || /<(!-?)?$/.test(text.slice(-3)) };
}
