/** What a column can hold exactly. A domain has the type beneath it. */
export type ValueType =
  | { kind: "text"; maxLength?: number }
  | { kind: "integer"; bytes: 2 | 4 | 8 }
  | { kind: "numeric"; precision?: number; scale?: number }
  | { kind: "float"; bytes: 4 | 8 }
  | { kind: "boolean" }
  | { kind: "date" }
  | { kind: "time"; precision: number }
  | { kind: "timestamp"; zoned: boolean; precision: number }
  | { kind: "uuid" }
  | { kind: "bytea" }
  | { kind: "json"; binary: boolean }
  | { kind: "enum"; labels: string[] }
  | { kind: "array"; element: ValueType }
  /** Staged as text and judged by Postgres: inet, interval, ranges and the like. */
  | { kind: "other" };

export interface Column {
  name: string;
  type: ValueType;
  /** Computed by Postgres, so no file can fill it. */
  generated: boolean;
}
