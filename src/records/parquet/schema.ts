import { parquetSchema, type SchemaElement, type SchemaTree } from "hyparquet";

/** A field of the schema, at any depth. */
export interface Node {
  element: SchemaElement;
  children: Node[];
  /** From the root down to this node. */
  path: SchemaTree[];
  /** The levels at which a value says that this node is there, and that it starts another of its repetitions. */
  definition: number;
  repetition: number;
}

/** The fields of a record. */
export function fieldsOf(schema: SchemaElement[]): Node[] {
  const root = parquetSchema({ schema });
  return root.children.map((field) => nodeOf(field, { path: [root], definition: 0, repetition: 0 }));
}

/** The nodes that hold values, each of which has its own pages. */
export function leavesOf(node: Node): Node[] {
  return node.children.length === 0 ? [node] : node.children.flatMap(leavesOf);
}

export function isRepeated(node: Node): boolean {
  return node.element.repetition_type === "REPEATED";
}

export function nameOf(node: Node): string {
  return node.path.at(-1)!.path.join(".");
}

function nodeOf(tree: SchemaTree, parent: Omit<Node, "element" | "children">): Node {
  const { element } = tree;
  const levels = {
    path: [...parent.path, tree],
    definition: parent.definition + (element.repetition_type === "REQUIRED" ? 0 : 1),
    repetition: parent.repetition + (element.repetition_type === "REPEATED" ? 1 : 0),
  };
  return { element, children: tree.children.map((child) => nodeOf(child, levels)), ...levels };
}
