import type { ValueType } from "../../domain/column.js";
import { jsonOf } from "../values/index.js";
import type { Cursor } from "./cursor.js";
import { damaged } from "./damage.js";
import { isRepeated, leavesOf, type Node } from "./schema.js";
import { logicalTypeOf, spellerOf, unstorable } from "./types.js";

/** Takes the next value of a node from the cursors of its leaves, as JSON text. */
type JsonReader = () => string;

export interface Leaves {
  fileName: string;
  target: ValueType;
  cursors: Map<Node, Cursor>;
}

/** Lists become arrays; structs and maps become objects. They go straight to text, so numbers keep their digits. */
export function jsonReader(node: Node, leaves: Leaves): JsonReader {
  const read = contentReader(node, leaves);
  if (isRepeated(node)) return repeatedReader(node, leaves, "[]", read);
  return node.element.repetition_type === "REQUIRED" ? read : orElse(node, leaves, "null", read);
}

/** Reads a node that is known to be there. */
function contentReader(node: Node, leaves: Leaves): JsonReader {
  const [inner] = node.children;
  if (!inner) {
    const cursor = leaves.cursors.get(node)!;
    const spell = spellerOf(node, leaves.target, leaves.fileName);
    return () => {
      const stored = cursor.take();
      if (stored === null) throw damaged(leaves.fileName);
      return jsonOf(spell(stored));
    };
  }
  const annotation = logicalTypeOf(node.element)?.type;
  if (annotation && annotation !== "LIST" && annotation !== "MAP") throw unstorable(node, leaves.fileName);
  if (node.children.length === 1 && isRepeated(inner)) {
    if (annotation === "LIST") return repeatedReader(inner, leaves, "[]", itemReader(node, inner, leaves));
    if (annotation === "MAP") return repeatedReader(inner, leaves, "{}", pairReader(inner, leaves));
  }
  const members = node.children.map((child) => {
    const name = JSON.stringify(child.element.name);
    const read = jsonReader(child, leaves);
    return () => `${name}:${read()}`;
  });
  return () => `{${members.map((read) => read()).join(",")}}`;
}

/** Old writers repeat the item itself instead of a group around it. The format's rules for telling them apart: */
function itemReader(list: Node, repeated: Node, leaves: Leaves): JsonReader {
  const [item, ...others] = repeated.children;
  const hasOldName = ["array", `${list.element.name}_tuple`].includes(repeated.element.name);
  const isItem = !item || others.length > 0 || isRepeated(item) || hasOldName;
  return isItem ? contentReader(repeated, leaves) : jsonReader(item, leaves);
}

function pairReader(pair: Node, leaves: Leaves): JsonReader {
  const [readKey, readValue] = pair.children.map((child) => jsonReader(child, leaves));
  return () => {
    const key = readKey!();
    return `${key.startsWith('"') ? key : JSON.stringify(key)}:${readValue?.() ?? "null"}`;
  };
}

function repeatedReader(node: Node, leaves: Leaves, brackets: "[]" | "{}", readItem: JsonReader): JsonReader {
  const first = leaves.cursors.get(leavesOf(node)[0]!)!;
  return orElse(node, leaves, brackets, () => {
    let items = readItem();
    while (first.repetition === node.repetition) items += `,${readItem()}`;
    return `${brackets[0]}${items}${brackets[1]}`;
  });
}

/** A node that is not there has one entry in each leaf below it. */
function orElse(node: Node, leaves: Leaves, absent: string, read: JsonReader): JsonReader {
  const cursors = leavesOf(node).map((leaf) => leaves.cursors.get(leaf)!);
  return () => {
    if (cursors[0]!.definition >= node.definition) return read();
    for (const cursor of cursors) cursor.take();
    return absent;
  };
}
