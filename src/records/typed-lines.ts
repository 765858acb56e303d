import { BlockWriter, type LineKind, type Place, type Slot } from "./block-writer.js";
import type { CopyText } from "./copy-text.js";
import { isPurging, type Layout } from "./layout.js";
import type { Reading } from "./reader.js";
import type { Value } from "./values/index.js";
import { isUnfit } from "./values/rule.js";

/** The record at which a reader stands. */
export interface TypedRecord {
  has(field: number): boolean;
  valueAt(field: number): Value;
  /** Writes a field that is plain without converting it. It writes nothing if it says no. */
  writePlain(field: number, slot: Slot, copy: CopyText): boolean;
  text(): string;
}

/** The fast path of every format. It leaves rejects, purges and other fields to the writer. */
export class TypedLines {
  readonly writer: BlockWriter;
  private readonly filled: boolean[];
  private kind: LineKind;

  /** @param fillable The columns that records may fill, where that is known beforehand. */
  constructor(
    reading: Reading,
    capacity: number,
    fillable = [...reading.columns.keys()].filter((column) => !reading.columns[column]!.generated),
  ) {
    this.writer = new BlockWriter(reading, fillable, capacity);
    this.filled = fillable.map(() => false);
    this.kind = this.writer.kindOf([], false);
  }

  add(place: Place, layout: Layout, record: TypedRecord): void {
    const valueAt = (field: number): Value => record.valueAt(field);
    const isOrdinary = !layout.into && layout.unnamed.length === 0 && !isPurging(layout, valueAt);
    if (isOrdinary && this.writeLine(place, this.writer.fieldsOf(layout), record)) return;
    this.writer.add(place, layout, [...layout.fields.keys()].map(valueAt), () => record.text());
  }

  private writeLine(place: Place, fields: (number | undefined)[], record: TypedRecord): boolean {
    const { writer, filled } = this;
    const { slots, copy } = writer;
    const kind = this.kindOf(fields, record);
    writer.beginLine(place.record, place.line, kind);
    for (let index = 0; index < slots.length; index++) {
      const slot = slots[index]!;
      if (filled[index] && record.writePlain(fields[index]!, slot, copy)) continue;
      const value = filled[index] ? record.valueAt(fields[index]!) : null;
      const converted = value === null || value === undefined ? null : slot.converter.convert(value);
      if (isUnfit(converted) || (converted === null && slot.required.loading)) {
        writer.dropLine();
        return false;
      }
      copy.field(converted);
    }
    writer.endLine(kind);
    return true;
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
