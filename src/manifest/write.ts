import { LadingError } from "../domain/errors.js";
import type { Manifest, ManifestFile } from "../domain/manifest.js";
import { oneLine } from "./read.js";

const fileTags = ["name", "size", "recordCount", "sha256", "processType"] as const;

/** The manifest as UTF-8 XML, a line for each file. */
export function writeManifest({ processType, totalRecordCount, files }: Manifest): string {
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    "<manifest>",
    `  ${element("processType", processType)}`,
    `  ${element("totalRecordCount", totalRecordCount)}`,
    "  <files>",
    ...files.map((file) => `    ${fileElement(file)}`),
    "  </files>",
    "</manifest>",
    "",
  ].join("\n");
}

function fileElement(file: ManifestFile): string {
  return `<file>${fileTags.map((tag) => (file[tag] === undefined ? "" : element(tag, file[tag]))).join("")}</file>`;
}

function element(tag: string, value: string | number): string {
  const text = String(value);
  if (text !== text.trim() || !oneLine.test(text)) {
    const finding = `A manifest cannot carry the ${tag} ${JSON.stringify(text)}.`;
    throw new LadingError("usage", finding, "Choose one with no control characters and no spaces around it.");
  }
  return `<${tag}>${text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;")}</${tag}>`;
}
