import { hash } from "node:crypto";
import type { ValueType } from "../domain/column.js";
import { ValueConverter } from "../records/values/index.js";
import { isUnfit } from "../records/values/rule.js";

interface Candidate {
  name: string;
  takes(value: string): boolean;
}

/**
 * A column's rule also takes `007`, `1 000` and `Y`, whose spelling it would lose. So a pattern comes first.
 *
 * @param safeLength Up to this length, all that the pattern takes fits the type.
 */
function candidate(name: string, type: ValueType, spelling: RegExp, safeLength = 0): Candidate {
  const converter = new ValueConverter(type, { timeZone: "UTC" });
  return {
    name,
    takes: (value) => spelling.test(value) && (value.length <= safeLength || !isUnfit(converter.convert(value))),
  };
}

const timestamp = (zoned: boolean): ValueType => ({ kind: "timestamp", zoned, precision: 6 });

/** Narrowest first. None has a length or a scale, since the next file may need more. */
const candidates = [
  candidate("boolean", { kind: "boolean" }, /^(true|false)$/i, 5),
  candidate("bigint", { kind: "integer", bytes: 8 }, /^(0|-?[1-9]\d*)$/, 18),
  candidate("numeric", { kind: "numeric" }, /^(?!-[0.]+$)-?(0|[1-9]\d*)(\.\d+)?$/, 1_000),
  candidate("date", { kind: "date" }, /^\d{4}-\d\d-\d\d$/),
  candidate("time", { kind: "time", precision: 6 }, /^\d\d:\d\d:[\d.]+$/),
  candidate("timestamp", timestamp(false), /^\d{4}-\d\d-\d\d[T ][\d:.]+$/),
  candidate("timestamptz", timestamp(true), /^\d{4}-\d\d-\d\d[T ][\d:.]+(Z|[-+][\d:]+)$/),
  candidate("uuid", { kind: "uuid" }, /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/, 36),
];

/** The types in which two spellings are always two values. */
const keyTypes = ["bigint", "uuid", "text"];
const longestKey = 200;

/** What the values of one field have shown so far. */
export class Field {
  /** Set where the file itself says that the field is no text. */
  evidentType: string | undefined;
  private fitting = candidates;
  private filled = 0;
  /** Eight bytes a value, where a set of the values themselves would not hold a large file. */
  private digests: number[] | undefined;

  constructor(mayBeKey: boolean) {
    if (mayBeKey) this.digests = [];
  }

  add(value: string | null): void {
    if (value === null) return;
    this.filled++;
    for (const type of this.fitting) if (!type.takes(value)) this.fitting = this.fitting.filter((one) => one !== type);
    if (value.length > longestKey) this.digests = undefined;
    this.digests?.push(parseInt(hash("sha256", value).slice(0, 13), 16));
  }

  get type(): string {
    return this.evidentType ?? (this.filled > 0 ? this.fitting[0]?.name : undefined) ?? "text";
  }

  /** Whether each of so many records had a value of its own. */
  identifies(records: number): boolean {
    if (this.digests?.length !== records || !keyTypes.includes(this.type)) return false;
    return Float64Array.from(this.digests)
      .sort()
      .every((digest, at, sorted) => digest !== sorted[at - 1]);
  }
}
