import { XMLParser } from "fast-xml-parser";

export interface XmlElement {
  /** As `localName` gives it. */
  name: string;
  /** Without the spaces around it. */
  text: string;
  children: XmlElement[];
}

/** The parser's node has one key: `#text`, `#cdata` or an element's name. */
type ParsedNode = Record<string, ParsedNode[] | string>;

// By default the parser makes the number 42 of 0042, and its own decoding drops some references without a word.
const parser = new XMLParser({
  preserveOrder: true,
  parseTagValue: false,
  trimValues: false,
  processEntities: false,
  cdataPropName: "#cdata",
  ignorePiTags: true,
});

const entities = new Map(Object.entries({ amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" }));

/** A name without its namespace prefix, in lower case. */
export function localName(tag: string): string {
  return tag.slice(tag.indexOf(":") + 1).toLowerCase();
}

/** The document, whose children are the top-level elements. The parser gives up on little: most malformed XML passes. */
export function parseElements(xml: string): XmlElement | undefined {
  try {
    return toElement("", parser.parse(xml) as ParsedNode[]);
  } catch {
    return undefined;
  }
}

export function childrenNamed(parent: XmlElement, name: string): XmlElement[] {
  return parent.children.filter((child) => child.name === localName(name));
}

function toElement(tag: string, nodes: ParsedNode[]): XmlElement {
  let text = "";
  const children: XmlElement[] = [];
  for (const [key, content] of nodes.flatMap((node) => Object.entries(node))) {
    if (typeof content === "string")
      text += content.replace(/&([^;]*);/g, (_, reference: string) => characterOf(reference));
    else if (key === "#cdata") text += content[0]?.["#text"] as string;
    else children.push(toElement(key, content));
  }
  return { name: localName(tag), text: text.trim(), children };
}

/** Reads `amp`, `#38` or `#x26`, and throws on anything else. */
function characterOf(reference: string): string {
  return entities.get(reference) ?? String.fromCodePoint(Number(/^#(.+)/.exec(reference)?.[1]?.replace("x", "0x")));
}
