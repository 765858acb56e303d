import { isUtf8 } from "node:buffer";
import type { ValueType } from "../../domain/column.js";
import type { Slot } from "../block-writer.js";
import { copyEscapes, type CopyText } from "../copy-text.js";
import type { TypedRecord } from "../typed-lines.js";
import { jsonOf, type TypedValue, type Value } from "../values/index.js";
import { Cursor } from "./cursor.js";
import type { ParquetBlock } from "./cut.js";
import { jsonReader } from "./nested.js";
import type { Stored } from "./pages.js";
import { isRepeated, leavesOf, type Node } from "./schema.js";
import { holdsText, spellerOf } from "./types.js";

/** The JSON text of a nested field, or the stored value of any other. */
type Cell = Stored | string | null;

interface FieldReader {
  name: string;
  holdsText: boolean;
  take(): Cell;
  spell(cell: Cell): TypedValue;
}

/** One row of a block after another. Fields that go nowhere are never decoded. */
export class Row implements TypedRecord {
  private readonly readers: (FieldReader | undefined)[];
  private readonly cells: Cell[];

  /** @param targets For each field, the type that its values go to, if they go anywhere. */
  constructor(block: ParquetBlock, fields: Node[], targets: (ValueType | undefined)[]) {
    const leaves = fields.flatMap(leavesOf);
    const open = (leaf: Node): Cursor => {
      const { start, end, codec, rowsBefore } = block.leaves[leaves.indexOf(leaf)]!;
      return new Cursor({ fileName: block.name, leaf, codec, bytes: block.bytes.subarray(start, end) }, rowsBefore);
    };
    this.readers = targets.map((target, field) => target && readerOf(fields[field]!, target, open, block.name));
    this.cells = fields.map(() => null);
  }

  /** Moves to the next row, and gives the size of its strings, bytes and nested values. */
  advance(): number {
    const { readers, cells } = this;
    let size = 0;
    for (let field = 0; field < readers.length; field++) {
      const cell = (cells[field] = readers[field]?.take() ?? null);
      if (typeof cell === "string" || cell instanceof Uint8Array) size += cell.length;
    }
    return size;
  }

  has(field: number): boolean {
    return this.readers[field] !== undefined;
  }

  valueAt(field: number): Value {
    const cell = this.cells[field]!;
    return cell === null ? this.readers[field] && null : this.readers[field]!.spell(cell);
  }

  writePlain(field: number, { converter }: Slot, copy: CopyText): boolean {
    const cell = this.cells[field]!;
    const reader = this.readers[field]!;
    if (cell === null || typeof cell === "string") return false;
    if (reader.holdsText) {
      const bytes = cell as Uint8Array;
      return standsForItself(bytes) && copy.keepDraft(copy.draftBytes(bytes, 0, bytes.length), converter.rule);
    }
    const { kind, text } = reader.spell(cell);
    return copy.keepDraft(copy.draftText(text), converter.ruleFor(kind));
  }

  text(): string {
    const members = this.readers.flatMap((reader, field) =>
      reader ? `${JSON.stringify(reader.name)}:${jsonOf(this.valueAt(field) ?? null)}` : [],
    );
    return `{${members.join(",")}}`;
  }
}

function readerOf(field: Node, type: ValueType, open: (leaf: Node) => Cursor, fileName: string): FieldReader {
  const { name } = field.element;
  const target = type.kind === "array" ? type.element : type;
  if (field.children.length === 0 && !isRepeated(field)) {
    const spell = spellerOf(field, target, fileName);
    const cursor = open(field);
    return { name, holdsText: holdsText(field, target), take: () => cursor.take(), spell };
  }
  const cursors = new Map(leavesOf(field).map((leaf) => [leaf, open(leaf)]));
  const read = jsonReader(field, { fileName, target, cursors });
  const take = (): Cell => {
    const text = read();
    return text === "null" ? null : text;
  };
  return { name, holdsText: false, take, spell: (text) => ({ kind: "json", text: text as string }) };
}

/** Whether these bytes are UTF-8 without NUL, and need no escape in COPY text. */
function standsForItself(bytes: Uint8Array): boolean {
  let allBits = 0;
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at]!;
    if (byte === 0 || copyEscapes[byte] !== 0) return false;
    allBits |= byte;
  }
  return allBits < 0x80 || isUtf8(bytes);
}
