import { positionOf, type Reject } from "../domain/position.js";
import { CopyText } from "./copy-text.js";
import { isPurging, strayField, type Layout } from "./layout.js";
import type { Block, Reading } from "./reader.js";
import { jsonOf, ValueConverter, type Value } from "./values/index.js";
import { isUnfit, type Converted } from "./values/rule.js";

export interface Place {
  record: number;
  line: number | null;
}

/** One of a block's columns. */
export interface Slot {
  column: number;
  name: string;
  converter: ValueConverter;
  /** Part of the key or the version: all that a purging record needs. */
  identifies: boolean;
  /** Whether NULL is a reject in a record that loads, and in one that purges. */
  required: { loading: boolean; purging: boolean };
}

/** What a line says of its record before the values. */
export interface LineKind {
  purges: boolean;
  /** A bit for each column of the table, or null if the record lacks none. */
  lacks: string | null;
}

/** The columns that records of this layout fill, in the order of their fields. */
export function columnsOf({ targets, into }: Layout): number[] {
  return [...targets, ...(into ? [into] : [])].map(({ column }) => column);
}

/**
 * Turns records into a block. `add` takes any record. A fast path may write a line itself instead: `beginLine`, a
 * field in `copy` for each slot, and `endLine`.
 */
export class BlockWriter {
  readonly copy: CopyText;
  readonly slots: Slot[];
  private readonly block: Omit<Block, "copy" | "present" | "lacking" | "warnings">;
  private readonly lackingBits = new Set<string | null>();
  private readonly fieldsByLayout = new Map<Layout, (number | undefined)[]>();
  private kind: LineKind = { purges: false, lacks: null };
  private lastKind: LineKind | undefined;
  private lineStart = 0;

  /** @param columns Every column that a record of this block may fill, in any order. */
  constructor(
    private readonly reading: Reading,
    columns: number[],
    capacity: number,
  ) {
    this.copy = new CopyText(capacity);
    this.slots = columns.map((column) => slotOf(column, reading));
    this.block = { columns, accepted: 0, purges: 0, rejects: [] };
  }

  /** @param text Gives the record as it was sent, should it be a reject. */
  add(place: Place, layout: Layout, values: Value[], text: () => string): void {
    const purges = isPurging(layout, (field) => values[field]);
    const fields = this.fieldsOf(layout);
    const present: number[] = [];
    const faults = this.faultsOfShape(layout, values, purges);
    const converted = this.slots.map((slot, index) => {
      if (purges && !slot.identifies) return null;
      const value = slot.column === layout.into?.column ? otherFieldsOf(layout, values) : values[fields[index] ?? -1];
      if (value !== undefined) present.push(slot.column);
      const result = convertSlot(slot, value, purges);
      if (!isUnfit(result)) return result;
      faults.push({ column: slot.name, reason: result.reason });
      return null;
    });
    if (faults.length > 0) return this.reject({ ...place, ...summaryOf(faults), text: text() });

    this.beginLine(place.record, place.line, this.kindOf(present, purges));
    for (const field of converted) this.copy.field(field);
    this.endLine(true);
  }

  reject({ column, reason, text, ...place }: Reject): void {
    this.block.rejects.push({
      ...place,
      column: column && storable(column),
      reason: storable(reason),
      text: storable(text),
    });
  }

  /** Announces a layout whose records may all take a fast path, so that its warnings reach the block. */
  fieldsOf(layout: Layout): (number | undefined)[] {
    let fields = this.fieldsByLayout.get(layout);
    if (!fields) {
      const fieldOfColumn = new Map(layout.targets.map(({ column, field }) => [column, field]));
      fields = this.slots.map(({ column }) => fieldOfColumn.get(column));
      this.fieldsByLayout.set(layout, fields);
    }
    return fields;
  }

  /** @param present The columns for which the record has a value or NULL. */
  kindOf(present: number[], purges: boolean): LineKind {
    if (purges) return { purges, lacks: null };
    const bits = this.reading.columns.map(({ generated }): number => (generated ? 0 : 1));
    for (const column of present) bits[column] = 0;
    return { purges, lacks: bits.includes(1) ? bits.join("") : null };
  }

  /** The columns without which no record can be taken, and that the block has no slot for. */
  missingColumns(purges: boolean): string[] {
    const { key, feed } = this.reading;
    const needed = [...(feed.action === "append" ? [] : key), ...(purges || !feed.version ? [] : [feed.version])];
    return needed.filter((name) => !this.slots.some((slot) => slot.name === name));
  }

  beginLine(record: number, line: number | null, kind: LineKind): void {
    const { copy } = this;
    this.kind = kind;
    this.lineStart = copy.length;
    copy.wholeNumber(positionOf(this.reading.fileIndex, record));
    if (line === null) copy.field(null);
    else copy.wholeNumber(line);
    copy.field(kind.purges ? "t" : null);
    copy.field(kind.lacks);
  }

  /** Writes nothing, and says no, if the value does not fit. */
  writeValue(slot: Slot, value: Value): boolean {
    const converted = convertSlot(slot, value, this.kind.purges);
    if (isUnfit(converted)) return false;
    this.copy.field(converted);
    return true;
  }

  /** A line that is not kept leaves no trace, so that `add` can take its record. */
  endLine(keep: boolean): boolean {
    const { kind, block, copy } = this;
    if (!keep) {
      copy.length = this.lineStart;
      return false;
    }
    copy.endLine();
    block.accepted++;
    if (kind.purges) block.purges++;
    else if (kind !== this.lastKind) this.lackingBits.add(kind.lacks);
    this.lastKind = kind;
    return true;
  }

  finish(): Block {
    const { columns } = this.reading;
    const fillable = [...columns.keys()].filter((column) => !columns[column]!.generated);
    const seen = [...this.lackingBits];
    return {
      ...this.block,
      copy: this.copy.written(),
      present: fillable.filter((column) => seen.some((bits) => bits?.[column] !== "1")),
      lacking: fillable.filter((column) => seen.some((bits) => bits?.[column] === "1")),
      warnings: [...new Set([...this.fieldsByLayout.keys()].flatMap(({ warnings }) => warnings))],
    };
  }

  /** What is wrong with a record apart from the values of the block's columns. */
  private faultsOfShape(layout: Layout, values: Value[], purges: boolean): Fault[] {
    const { key } = this.reading;
    const missing = this.missingColumns(purges);
    const faults: Fault[] = missing.map((column) => ({ column, reason: isMissing(key.includes(column)) }));
    const stray = purges ? undefined : strayField(layout, (field) => values[field]);
    if (stray !== undefined)
      faults.push({ column: null, reason: `has a value in field ${stray + 1}, which has no name` });
    return faults;
  }
}

/** Rejects are kept in Postgres, which can store neither a NUL nor half of a surrogate pair. */
function storable(text: string): string {
  return text.replaceAll("\0", "\u2400").replace(/\p{Surrogate}/gu, "\uFFFD");
}

type Fault = Pick<Reject, "column" | "reason">;

function slotOf(column: number, { columns, key, feed }: Reading): Slot {
  const { name, type } = columns[column]!;
  const isKey = key.includes(name) && feed.action !== "append";
  const identifies = isKey || name === feed.version;
  const converter = new ValueConverter(type, feed);
  return { column, name, converter, identifies, required: { loading: identifies, purging: isKey } };
}

function convertSlot({ converter, required }: Slot, value: Value, purges: boolean): Converted | null {
  const converted = value === undefined || value === null ? null : converter.convert(value);
  const isRequired = purges ? required.purging : required.loading;
  return converted === null && isRequired ? { reason: isMissing(required.purging) } : converted;
}

function isMissing(isKey: boolean): string {
  return `is NULL or absent, but the ${isKey ? "key" : "`version`"} needs a value`;
}

function otherFieldsOf({ fields, into }: Layout, values: Value[]): Value {
  const members = (into?.fields ?? []).flatMap((field) => {
    const value = values[field];
    return value === undefined ? [] : `${JSON.stringify(fields[field])}:${jsonOf(value)}`;
  });
  return members.length > 0 ? { kind: "json", text: `{${members.join(",")}}` } : undefined;
}

function summaryOf(faults: Fault[]): Fault {
  const [first, ...others] = faults as [Fault, ...Fault[]];
  const also = others.map(({ column, reason }) => `; ${column ?? "the record"} ${reason}`);
  return { column: first.column, reason: first.reason + also.join("") };
}
