import { standsAt } from "../bytes.js";
import { type Layout, layoutOf, looseName } from "../layout.js";
import type { Reading } from "../reader.js";
import { endOfString, malformed } from "./syntax.js";

/** A property name, as the records of one block spell it. */
export interface Property {
  name: string;
  /** With its quotes. */
  spelling: Buffer;
  /** The one that followed it last time, and is tried first. */
  next?: Property;
  /** The record that had it last, and where that record's value lies. */
  record: number;
  start: number;
  end: number;
  hasEscapes: boolean;
}

/** Beyond this many names without a column, they are data rather than a vocabulary, and not worth remembering. */
const maxOtherNames = 200;

/**
 * The property names of a block. All of its records share one layout, which grows with each new name: a sender that
 * leaves out empty properties would otherwise need a new layout for nearly every record.
 */
export class Properties {
  /** By field of `layout`. */
  fields: Property[] = [];
  layout: Layout;
  /** Stands before the first property of every record. */
  readonly opening = newProperty("", Buffer.alloc(0));
  private readonly byName = new Map<string, Property>();

  constructor(
    private readonly reading: Reading,
    private readonly fileName: string,
  ) {
    this.layout = layoutOf([], reading, fileName);
  }

  /** The property whose name starts at `at`, if a name does. */
  after(previous: Property, bytes: Buffer, at: number, end: number): Property | undefined {
    if (previous.next && standsAt(bytes, at, end, previous.next.spelling)) return previous.next;
    const endOfName = endOfString(bytes, at, end);
    if (endOfName === malformed) return undefined;
    const spelling = bytes.subarray(at, endOfName);
    const name = JSON.parse(spelling.toString()) as string;
    const property = this.byName.get(name) ?? newProperty(name, spelling);
    this.byName.set(name, property);
    property.spelling = spelling;
    return (previous.next = property);
  }

  /** Makes `layout` cover the properties of this record. */
  layOut(record: number): void {
    if (this.byName.size === this.fields.length) return;
    this.fields = [...this.byName.values()];
    const looseNames = new Set(this.fields.map(({ name }) => looseName(name)));
    // Two records may spell one column's name in two ways, which one layout cannot.
    if (looseNames.size < this.fields.length || this.fields.length > this.reading.columns.length + maxOtherNames) {
      this.keepOnly(this.fields.filter((property) => property.record === record));
    }
    const names = this.fields.map(({ name }) => name);
    this.layout = layoutOf(names, this.reading, this.fileName);
  }

  /** The names in a record that turned out to be malformed mean nothing. */
  forgetNew(): void {
    if (this.byName.size > this.fields.length) this.keepOnly(this.fields);
  }

  private keepOnly(kept: Property[]): void {
    this.fields = kept;
    this.byName.clear();
    for (const property of kept) this.byName.set(property.name, property);
    for (const property of [this.opening, ...kept]) property.next = undefined;
  }
}

function newProperty(name: string, spelling: Buffer): Property {
  return { name, spelling, next: undefined, record: 0, start: 0, end: 0, hasEscapes: false };
}
