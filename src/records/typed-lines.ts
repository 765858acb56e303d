import { BlockWriter, type LineKind, type Place, type Slot } from "./block-writer.js";
import type { CopyText } from "./copy-text.js";
import { isPurging, type Layout } from "./layout.js";
import type { Reading } from "./reader.js";
import type { Value } from "./values/index.js";

/** The record at which a reader stands. */
export interface TypedRecord {
  has(field: number): boolean;
  valueAt(field: number): Value;
  /** Writes a field that is plain without converting it. It writes nothing if it says no. */
  writePlain(field: number, slot: Slot, copy: CopyText): boolean;
  text(): string;
}

/** The fast path of the formats whose values have types. It leaves rejects, purges and other fields to the writer. */
export class TypedLines {
  readonly writer: BlockWriter;
  private readonly filled: boolean[];
  private kind: LineKind;

  constructor(reading: Reading, capacity: number) {
    const fillable = [...reading.columns.keys()].filter((column) => !reading.columns[column]!.generated);
    this.writer = new BlockWriter(reading, fillable, capacity);
    this.filled = fillable.map(() => false);
    this.kind = this.writer.kindOf([], false);
  }

  add(place: Place, layout: Layout, record: TypedRecord): void {
    const valueAt = (field: number): Value => record.valueAt(field);
    const isUsual = !layout.into && layout.unnamed.length === 0 && !isPurging(layout, valueAt);
    if (isUsual && this.writeLine(place, this.writer.fieldsOf(layout), record)) return;
    this.writer.add(place, layout, [...layout.fields.keys()].map(valueAt), () => record.text());
  }

  private writeLine(place: Place, fields: (number | undefined)[], record: TypedRecord): boolean {
    const { writer, filled } = this;
    const { slots, copy } = writer;
    writer.beginLine(place.record, place.line, this.kindOf(fields, record));
    let fits = true;
    for (let index = 0; fits && index < slots.length; index++) {
      const slot = slots[index]!;
      if (filled[index] && record.writePlain(fields[index]!, slot, copy)) continue;
      fits = writer.writeValue(slot, filled[index] ? record.valueAt(fields[index]!) : null);
    }
    return writer.endLine(fits);
  }

  /** Most records fill the same columns as the one before. */
  private kindOf(fields: (number | undefined)[], record: TypedRecord): LineKind {
    const { writer, filled } = this;
    let differs = false;
    for (let index = 0; index < fields.length; index++) {
      const field = fields[index];
      const fills = field !== undefined && record.has(field);
      differs ||= fills !== filled[index];
      filled[index] = fills;
    }
    if (differs) {
      const present = writer.slots.filter((_, index) => filled[index]).map(({ column }) => column);
      this.kind = writer.kindOf(present, false);
    }
    return this.kind;
  }
}
