import { XMLValidator } from "fast-xml-parser";
import { LadingError } from "../domain/errors.js";
import { maxFilesPerDelivery, maxManifestBytes, type Manifest } from "../domain/manifest.js";
import { formatCount, formatSize } from "../domain/units.js";
import { decodeXml, type Decoded } from "./decode.js";
import { childrenNamed, parseElements, type XmlElement } from "./elements.js";
import { outlineOf, type Outline } from "./outline.js";
import { invalidManifest, oneLine, readManifest } from "./read.js";

export type ParsedManifest =
  | { kind: "manifest"; manifest: Manifest }
  /** It may still be being written. `problem` is what to report if it never grows. */
  | { kind: "incomplete"; processType?: string; problem: LadingError }
  /** XML of some other kind. */
  | { kind: "foreign" }
  | { kind: "invalid"; processType?: string; problem: LadingError };

/** Enough of an oversized file to tell whether it is a manifest, and for which feed. */
const headBytes = 64 * 1024;

const splitIt = "Ask the sender to split the delivery into several.";

/** @param name What messages call the file. */
export function parseManifest(bytes: Buffer, name: string): ParsedManifest {
  const isOversized = bytes.length > maxManifestBytes;
  // One byte may be half of a byte-order mark.
  const decoded = decodeXml(bytes.subarray(0, isOversized ? headBytes : bytes.length === 1 ? 0 : undefined));
  const outline = outlineOf(decoded.text);
  if (outline.root !== undefined && outline.root !== "manifest") return { kind: "foreign" };

  try {
    checkLimits(name, isOversized, outline);
    if (outline.cutOff) {
      const finding = `${name} ends after ${formatCount(bytes.length)} bytes, before its XML is complete.`;
      const problem = new LadingError(
        "manifest-invalid",
        finding,
        "If it is not still being written, ask the sender to send it again.",
      );
      return { kind: "incomplete", ...processTypeOf(decoded.text, outline), problem };
    }
    return { kind: "manifest", manifest: readManifest(parseDocument(decoded, name), name) };
  } catch (problem) {
    if (!(problem instanceof LadingError)) throw problem;
    return { kind: "invalid", ...processTypeOf(decoded.text, outline), problem };
  }
}

function checkLimits(name: string, isOversized: boolean, outline: Outline): void {
  if (isOversized) {
    throw new LadingError(
      "limit-exceeded",
      `${name} is over the ${formatSize(maxManifestBytes)} that a manifest may have.`,
      splitIt,
    );
  }
  if (outline.hasTooManyFiles) {
    throw new LadingError(
      "limit-exceeded",
      `${name} lists more than the ${formatCount(maxFilesPerDelivery)} files that a delivery may have.`,
      splitIt,
    );
  }
  if (outline.hasDoctype) throw invalidManifest(`${name} has a DOCTYPE, which a manifest may not have.`);
}

function parseDocument({ text, encoding, fits }: Decoded, name: string): XmlElement {
  if (!fits) {
    throw invalidManifest(`${name} cannot be read as ${encoding}. Its XML declaration must name its true encoding.`);
  }
  // Templates often leave a blank line above the declaration.
  const xml = text.trim();
  const verdict = XMLValidator.validate(xml);
  if (verdict !== true) {
    const line = verdict.err.line + text.slice(0, text.indexOf(xml)).split("\n").length - 1;
    // Text that is no XML at all may be a data file, whose characters stay out of messages.
    const detail = xml.startsWith("<") ? verdict.err.msg.slice(0, 200) : "It does not start with a tag.";
    throw invalidManifest(`${name} is not well-formed XML at line ${formatCount(line)}: ${detail}`);
  }
  const document = parseElements(xml);
  if (!document) throw invalidManifest(`${name} holds an unknown &entity;, broken markup or elements over 100 deep.`);
  return document;
}

/** Lets a delivery be filed under its feed even when the rest of its manifest cannot be read. */
function processTypeOf(text: string, { processTypeEnd }: Outline): { processType?: string } {
  const [root] = parseElements(text.slice(0, processTypeEnd ?? 0))?.children ?? [];
  const processType = root && childrenNamed(root, "processType")[0]?.text;
  return processType && oneLine.test(processType) ? { processType } : {};
}
