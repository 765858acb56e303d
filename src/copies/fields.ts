import type { CopyField } from "../domain/copy.js";
import type { Feed } from "../domain/feed.js";
import type { Target } from "../postgres/catalog/target.js";
import { looseName } from "../records/layout.js";

export function asText(field: CopyField): CopyField {
  return { ...field, type: { kind: "text" } };
}

/**
 * The columns under the table's own names, and the fields of `purgeWhen`. Staging keeps only the key and version of a
 * record that purges, so those fields are made up again, as the text that the feed looks for.
 */
export function fieldsOf({ table, key, version }: Target, feed: Feed, columns: number[]): CopyField[] {
  const fields = columns.map((column): CopyField => {
    const { name, type } = table.columns[column]!;
    return { name, type, column };
  });
  for (const [name, values] of Object.entries(feed.purgeWhen ?? {})) {
    const whenPurging = values[0];
    const index = fields.findIndex((field) => looseName(field.name) === looseName(name));
    const field = fields[index];
    if (!field) {
      // Where NULL would meet the condition, this is longer than any value that does.
      const whenLoading = values.includes("") ? `not ${values.join(" ")}`.trim() : undefined;
      fields.push({ name, type: { kind: "text" }, column: null, whenPurging, whenLoading });
    } else if (![...key, version].includes(field.name)) {
      fields[index] = { ...asText(field), whenPurging };
    }
  }
  return fields;
}

/** A field without a name that says `""`. It keeps a record of NULLs from being a blank line, which is no record. */
export const padding: CopyField = { name: "", type: { kind: "text" }, column: null, whenLoading: "" };
