import type { Column } from "../domain/column.js";
import { LadingError } from "../domain/errors.js";
import type { Feed } from "../domain/feed.js";
import type { Reading } from "./reader.js";
import { textOf, type Value } from "./values/index.js";
import { isUnfit, type Converted } from "./values/rule.js";
import { booleanRule } from "./values/text.js";

/** Where each field of a record goes. Fields and columns are indexes. */
export interface Layout {
  fields: string[];
  /** In the order of the fields. */
  targets: { field: number; column: number }[];
  /** The fields that `otherFields: {into}` keeps, if there are any. */
  into: { column: number; fields: number[] } | null;
  /** Fields without a name, as a delimiter at the end of the header makes. They must stay empty. */
  unnamed: number[];
  /** A record purges if it meets every condition. Null where none can purge. */
  purgeWhen: { field: number; isMetBy: (text: string) => boolean }[] | null;
  warnings: string[];
}

/** Names match whatever their letter case, spaces or underscores. */
export function looseName(name: string): string {
  return name.normalize().toLowerCase().replace(/[\s_]/g, "");
}

export function fieldNameOf(column: string, feed: Feed): string {
  return Object.hasOwn(feed.columns, column) ? feed.columns[column]! : column;
}

/** An absent field meets no condition. */
export function isPurging({ purgeWhen }: Layout, valueAt: (field: number) => Value): boolean {
  if (!purgeWhen) return false;
  for (const { field, isMetBy } of purgeWhen) {
    const value = valueAt(field);
    if (value === undefined || !isMetBy(textOf(value).trim())) return false;
  }
  return true;
}

/** A boolean is met in any spelling. A lone `T` or `1` may be a code, so it is one only where its column says so. */
function conditionOn(values: string[], column: Column | undefined): (text: string) => boolean {
  const isBoolean = column?.type.kind === "boolean" || values.every((value) => /^(true|false)$/i.test(value));
  if (!isBoolean) return (text) => values.includes(text);
  const meanings: Converted[] = values.map((value) => booleanRule.convert(value)).filter((meant) => !isUnfit(meant));
  return (text) => values.includes(text) || meanings.includes(booleanRule.convert(text));
}

/** A field that has a value but no name. */
export function strayField({ unnamed }: Layout, valueAt: (field: number) => Value): number | undefined {
  for (const field of unnamed) if (textOf(valueAt(field)) !== "") return field;
  return undefined;
}

/** Matches the fields of file `name` to the table's columns. A lacking key is left to each record's own check. */
export function layoutOf(fields: string[], reading: Reading, name: string): Layout {
  const { feed, columns, key } = reading;
  refuseRepeats(fields, name);
  const intoName = typeof feed.otherFields === "object" ? feed.otherFields.into : undefined;
  const isPurge = feed.action === "purge";

  const matches = matchFields(fields, reading, name, intoName);
  const generated = matches.filter(({ column }) => columns[column]!.generated);
  const isNeeded = (column: string): boolean => !isPurge || key.includes(column) || column === feed.version;
  const targets = matches.filter(({ column }) => !columns[column]!.generated && isNeeded(columns[column]!.name));
  const layout: Layout = { fields, targets, into: null, unnamed: [], purgeWhen: [], warnings: [] };
  if (isPurge) return layout;

  const conditions = Object.entries(feed.purgeWhen ?? {}).map(([wanted, values]) => {
    const field = fields.findIndex((sent) =>
      [wanted, fieldNameOf(wanted, feed)].map(looseName).includes(looseName(sent)),
    );
    const column = columns[matches.find((match) => match.field === field)?.column ?? -1];
    return { wanted, field, isMetBy: conditionOn(values, column) };
  });
  layout.purgeWhen = conditions.length > 0 && conditions.every(({ field }) => field >= 0) ? conditions : null;
  layout.warnings = generated.map(
    ({ column }) => `${name} has a field for ${columns[column]!.name}, which Postgres generates. It was ignored.`,
  );

  const used = new Set([...matches, ...conditions].map(({ field }) => field));
  const unused = [...fields.keys()].filter((field) => !used.has(field));
  const others = unused.filter((field) => fields[field]!.trim() !== "");
  // It may be among those, under another name.
  const absent = others.length > 0 ? conditions.find(({ field }) => field < 0) : undefined;
  if (absent)
    layout.warnings.push(`Records of ${name} lack the field ${absent.wanted} of purgeWhen, so they do not purge.`);
  if (feed.otherFields === "ignore") return layout;

  layout.unnamed = unused.filter((field) => fields[field]!.trim() === "");
  if (others.length === 0) return layout;
  if (intoName === undefined)
    throw otherFieldsRefused(
      others.map((field) => fields[field]!),
      feed,
      name,
    );
  return { ...layout, into: { column: columns.findIndex((column) => column.name === intoName), fields: others } };
}

function matchFields(fields: string[], { feed, columns }: Reading, name: string, into?: string): Layout["targets"] {
  const byLooseName = new Map<string, { column: number; wanted: string; isRenamed: boolean }[]>();
  for (const [column, { name: columnName }] of columns.entries()) {
    if (columnName === into) continue;
    const wanted = fieldNameOf(columnName, feed);
    const candidate = { column, wanted, isRenamed: Object.hasOwn(feed.columns, columnName) };
    byLooseName.set(looseName(wanted), [...(byLooseName.get(looseName(wanted)) ?? []), candidate]);
  }

  const fieldOfColumn = new Map<number, number>();
  for (const [field, sent] of fields.entries()) {
    const loose = byLooseName.get(looseName(sent)) ?? [];
    const exact = loose.filter(({ wanted }) => wanted === sent.trim());
    const renamed = loose.filter(({ isRenamed }) => isRenamed);
    const closest = [renamed.filter((candidate) => exact.includes(candidate)), exact, renamed].find((c) => c.length);
    if (!closest && loose.length > 1) {
      const names = loose.map(({ wanted }) => wanted).join(" and ");
      throw mismatch(`The field ${quoted(sent)} of ${name} fits the columns ${names}.`, "Choose one under `columns`.");
    }
    for (const { column } of closest ?? loose) {
      const earlier = fieldOfColumn.get(column);
      if (earlier !== undefined) {
        const both = `${quoted(fields[earlier]!)} and ${quoted(sent)}`;
        throw mismatch(`The fields ${both} of ${name} both fit the column ${columns[column]!.name}.`, sendOnce);
      }
      fieldOfColumn.set(column, field);
    }
  }
  return [...fieldOfColumn].map(([column, field]) => ({ field, column }));
}

function refuseRepeats(fields: string[], name: string): void {
  const seen = new Set<string>();
  for (const field of fields.map((sent) => sent.trim()).filter(Boolean)) {
    if (seen.has(field)) throw mismatch(`${name} has the field ${quoted(field)} twice.`, sendOnce);
    seen.add(field);
  }
}

const sendOnce = "Ask the sender to name each field once.";

function otherFieldsRefused(others: string[], feed: Feed, name: string): LadingError {
  const shown = others.slice(0, 10).map(quoted).join(", ");
  const rest = others.length > 10 ? ` and ${others.length - 10} more` : "";
  return mismatch(
    `${name} has the ${others.length === 1 ? "field" : "fields"} ${shown}${rest}, for which ${feed.table} has no column.`,
    "Name the column under `columns`, or set `otherFields` to `ignore` or `{into: a_jsonb_column}`.",
  );
}

function mismatch(finding: string, nextStep: string): LadingError {
  return new LadingError("fields-mismatch", finding, nextStep);
}

/** Only its first line, since a stray quote in a header runs on into the records. */
function quoted(field: string): string {
  return JSON.stringify(field.slice(0, 100).split(/[\r\n]/)[0]);
}
