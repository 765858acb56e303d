import { sum } from "../domain/counts.js";
import { LadingError } from "../domain/errors.js";
import type { Manifest, ManifestFile } from "../domain/manifest.js";
import { formatCount } from "../domain/units.js";
import { childrenNamed, type XmlElement } from "./elements.js";

const sendAgain = "Ask the sender to mend the manifest and send it again.";

/** What a name or a process type may be. */
export const oneLine = /^\P{Cc}{1,1024}$/u;

export function invalidManifest(finding: string): LadingError {
  return new LadingError("manifest-invalid", finding, sendAgain);
}

/** Checks a well-formed document against the manifest's rules. */
export function readManifest(document: XmlElement, name: string): Manifest {
  const root = new Fields(new Fields(document, name).element("manifest"), name);
  const processType = root.text("processType");
  const totalRecordCount = root.count("totalRecordCount");
  const files = childrenNamed(root.element("files"), "file").map((file, index) => readFile(file, index, name));

  const listed = sum(files, (file) => file.recordCount);
  if (listed !== totalRecordCount) {
    const figures = `${formatCount(totalRecordCount)}, but its files' record counts add up to ${formatCount(listed)}`;
    throw new LadingError("count-mismatch", `${name} has a totalRecordCount of ${figures}.`, sendAgain);
  }
  return { processType, totalRecordCount, files };
}

function readFile(element: XmlElement, index: number, manifestName: string): ManifestFile {
  const name = new Fields(element, `<file> number ${formatCount(index + 1)} in ${manifestName}`).text("name");
  const fields = new Fields(element, `The entry for ${name} in ${manifestName}`);
  return {
    name,
    ...(fields.has("size") && { size: fields.count("size") }),
    recordCount: fields.count("recordCount"),
    ...(fields.has("sha256") && { sha256: fields.matching("sha256", /^[\da-f]{64}$/i, "64 hex digits").toLowerCase() }),
    ...(fields.has("processType") && { processType: fields.text("processType") }),
  };
}

/** The children of one element, each of which may appear once. Messages start with `place`. */
class Fields {
  constructor(
    private readonly parent: XmlElement,
    private readonly place: string,
  ) {}

  /** An empty element counts as absent, as senders' serializers write one for a value that they lack. */
  has(tag: string): boolean {
    return childrenNamed(this.parent, tag).some(({ text, children }) => text !== "" || children.length > 0);
  }

  element(tag: string): XmlElement {
    const [element, ...repeats] = childrenNamed(this.parent, tag);
    if (!element) throw invalidManifest(`${this.place} has no <${tag}>.`);
    if (repeats.length > 0) {
      throw invalidManifest(
        `${this.place} has <${tag}> ${formatCount(repeats.length + 1)} times, and may have it once.`,
      );
    }
    return element;
  }

  text(tag: string): string {
    return this.matching(tag, oneLine, "one line of 1 to 1,024 characters");
  }

  count(tag: string): number {
    return Number(this.matching(tag, /^\+?0*\d{1,15}$/, "a whole number of at most 15 plain digits"));
  }

  matching(tag: string, pattern: RegExp, expected: string): string {
    const { text, children } = this.element(tag);
    if (children.length === 0 && pattern.test(text)) return text;
    const found = children.length > 0 ? "other elements" : text === "" ? "nothing" : JSON.stringify(text.slice(0, 80));
    throw invalidManifest(`${this.place} has ${found} in <${tag}>, which must hold ${expected}.`);
  }
}
