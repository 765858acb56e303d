import type { ValueType } from "../../domain/column.js";
import { arrayRule } from "./array.js";
import { dateRule, timeRule, timestampRule } from "./date-time.js";
import { jsonRule } from "./json.js";
import { floatRule, integerRule, numericRule } from "./number.js";
import type { Converted, Rule, Spelling } from "./rule.js";
import { booleanRule, byteaRule, enumRule, otherRule, textRule, uuidRule } from "./text.js";

/** A value as a format hands it over. `undefined` is absent, which leaves the stored value, and `null` clears it. */
export type Value = undefined | null | UntypedText | TypedValue;

/** A CSV field: JSON text to a json column, and NULL if it is empty and its column is not text. */
type UntypedText = string;

export interface TypedValue {
  /**
   * - `string`: the sender's own spelling, to which `dateFormat` and `decimalMark` apply
   * - `json`: the JSON text of a number, boolean, array or object
   * - `standard`: a date or time in ISO 8601, bytes as `\x` and hex, NaN or Infinity; a string in a json column
   */
  kind: "string" | "json" | "standard";
  text: string;
}

/** Converts the values of one column. */
export class ValueConverter {
  /** For text in the sender's spelling. */
  readonly rule: Rule;
  /** For the `json` and `standard` kinds, which have one meaning whatever the feed says. */
  private readonly standardRule: Rule;

  constructor(
    private readonly type: ValueType,
    spelling: Spelling,
  ) {
    this.rule = ruleOf(type, spelling);
    this.standardRule = ruleOf(type, standardSpelling(spelling));
  }

  ruleFor(kind: TypedValue["kind"]): Rule {
    return kind === "string" ? this.rule : this.standardRule;
  }

  convert(value: UntypedText | TypedValue): Converted | null {
    if (typeof value === "string") {
      return value === "" && this.type.kind !== "text" ? null : convertText(this.rule, value);
    }
    if (this.type.kind === "json") return convertText(this.rule, jsonOf(value));
    return convertText(this.ruleFor(value.kind), value.text);
  }
}

export function jsonOf(value: Exclude<Value, undefined>): string {
  if (value === null || typeof value === "string") return JSON.stringify(value);
  return value.kind === "json" ? value.text : JSON.stringify(value.text);
}

export function textOf(value: Value): string {
  return typeof value === "string" ? value : (value?.text ?? "");
}

function convertText(rule: Rule, text: string): Converted {
  if (text.includes("\0")) return { reason: "holds a NUL character, which Postgres cannot store" };
  if (/\p{Surrogate}/u.test(text)) return { reason: "holds half of a surrogate pair, which is not a character" };
  return rule.convert(text);
}

function standardSpelling({ timeZone }: Spelling): Spelling {
  return { decimalMark: ".", timeZone };
}

function ruleOf(type: ValueType, spelling: Spelling): Rule {
  switch (type.kind) {
    case "text":
      return textRule(type.maxLength);
    case "integer":
      return integerRule(type.bytes, spelling);
    case "numeric":
      return numericRule(type, spelling);
    case "float":
      return floatRule(type.bytes, spelling);
    case "boolean":
      return booleanRule;
    case "date":
      return dateRule(spelling);
    case "time":
      return timeRule(type.precision);
    case "timestamp":
      return timestampRule(type, spelling);
    case "uuid":
      return uuidRule;
    case "bytea":
      return byteaRule;
    case "json":
      return jsonRule(type.binary);
    case "enum":
      return enumRule(type.labels);
    case "array":
      return arrayRule(type.element, new ValueConverter(type.element, spelling));
    case "other":
      return otherRule;
  }
}
