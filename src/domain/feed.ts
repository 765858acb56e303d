export type Action = "upsert" | "append" | "purge" | "replace";
export type Format = "csv" | "json" | "parquet";

export const recordSeparators = ["CR-LF", "LF-CR", "CR", "LF"] as const;
export type RecordSeparator = (typeof recordSeparators)[number];
export const separatorTexts: Record<RecordSeparator, string> = { "CR-LF": "\r\n", "LF-CR": "\n\r", CR: "\r", LF: "\n" };

export const encodings = [
  "UTF-8",
  "UTF-16",
  "UTF-16LE",
  "UTF-16BE",
  "ISO-8859-1",
  "ISO-8859-2",
  "ISO-8859-3",
  "ISO-8859-4",
  "ISO-8859-5",
  "ISO-8859-6",
  "ISO-8859-7",
  "ISO-8859-8",
  "ISO-8859-9",
  "Shift_JIS",
  "Cp1252",
  "EUC-JP",
] as const;
export type Encoding = (typeof encodings)[number];

export interface CsvSettings {
  delimiter?: string;
  recordSeparator?: RecordSeparator;
  nullText?: string;
  /** The names of the fields, for a file with no header. */
  fields?: string[];
  /** A pattern for the closing line. Its `count` group, if it has one, must equal the records read. */
  trailer?: string;
}

/** The rules for one process type. It is stored with each attempt, so it holds no secret. Durations are in ms. */
export interface Feed {
  name: string;
  table: string;
  action: Action;
  key?: string[];
  version?: string;
  /** Field name to the values that make a record purge its key. Every field must match. */
  purgeWhen?: Record<string, string[]>;
  ready: "token" | "manifest" | "stable";
  stableFor: number;
  tokenTimeout: number;
  retryFor: number;
  expect?: { schedule: string; within: number };
  maxRejects: { count: number } | { share: number };
  /** A share from 0 to 1. */
  holdIfRemoves: number;
  blockSize: number;
  format?: Format;
  encoding: Encoding;
  csv: CsvSettings;
  dateFormat?: string;
  /** Unset, the mark is "." and a number with two meanings, such as 1,234, is a reject. */
  decimalMark?: "." | ",";
  timeZone: string;
  /** Table column to field in the file. */
  columns: Record<string, string>;
  otherFields: "refuse" | "ignore" | { into: string };
}
