import { relative, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { stringify } from "yaml";
import { printable } from "../domain/text.js";

export const jsonSchemaFile = fileURLToPath(new URL("../lading.schema.json", import.meta.url));

/** What a first `lading.yaml` says about its table. */
export interface StarterTable {
  /** As the feed's `table` takes it. */
  name: string;
  feed: string;
  /** Each with its type, for a comment. */
  columns: { name: string; type: string }[];
  /** None, for a table that can only be appended to. */
  key: string[];
  keyIsPrimary: boolean;
  /** Table column to field, where the two would not match by themselves. */
  renamed?: Record<string, string>;
  hasUnnamedField?: boolean;
  encoding?: string;
}

export const exampleTable: StarterTable = {
  name: "customers",
  feed: "customers",
  columns: [],
  key: ["customer_id"],
  keyIsPrimary: true,
};

/** One line of YAML, whatever the text holds. */
function inline(value: unknown): string {
  const options = { collectionStyle: "flow", lineWidth: 0, flowCollectionPadding: false } as const;
  const plain = stringify(value, options).trimEnd();
  return printable(plain) === plain ? plain : printable(JSON.stringify(value));
}

function keyLines({ key, keyIsPrimary }: StarterTable): string[] {
  return keyIsPrimary || key.length === 0 ? [] : [`key: ${inline(key)} # the table has no primary key`];
}

function versionLines({ columns, key }: StarterTable): string[] {
  const likely = columns.find(({ name }) => /updated|modified|changed|version/i.test(name) && !key.includes(name));
  return [`# version: ${inline(likely?.name ?? "updated_at")} # a record older than the stored row is superseded`];
}

function feedLines(table: StarterTable): string[] {
  const { name, feed, key, renamed = {}, hasUnnamedField, encoding } = table;
  const reading = [
    ...(Object.keys(renamed).length > 0 ? [`columns: ${inline(renamed)} # table column: field in the file`] : []),
    ...(encoding ? [`encoding: ${inline(encoding)}`] : []),
  ];
  const action =
    key.length === 0
      ? ["action: append # with no key, records can only be added"]
      : [`action: upsert # by ${printable(key.join(", "))}; or append, purge, replace`, ...versionLines(table)];
  const load = [
    `table: ${inline(name)}`,
    ...table.columns.map((column) => `#   ${printable(`${column.name} ${column.type}`)}`),
    ...keyLines(table),
    ...action,
    ...reading,
    "# ready: token # a file is read once NAME.tok or NAME.done is there; or manifest, stable",
    "# maxRejects: 0 # more records than this that do not fit refuse the delivery; or a share such as 0.1%",
    hasUnnamedField
      ? "otherFields: ignore # the file has a field without a name, which is left out"
      : "# otherFields: refuse # fields that have no column; or ignore",
    ...(encoding ? [] : ["# encoding: UTF-8"]),
    "# dateFormat: dd/MM/yyyy # needed only for dates that could mean two things",
  ];
  const purge = [
    `table: ${inline(name)}`,
    ...keyLines(table),
    "action: purge # its files need only the key",
    ...reading,
  ];
  const section = (title: string, lines: string[]): string[] => [`${inline(title)}:`, ...lines.map(indented)];
  return [...section(feed, load), ...(key.length > 0 ? section(`${feed}_purge`, purge) : [])];
}

const indented = (line: string): string => `  ${line}`;

/** A commented `lading.yaml` that is to lie in `folder`. */
export function starterSettings(table: StarterTable, folder: string): string {
  return `# yaml-language-server: $schema=${printable(relative(folder, jsonSchemaFile).split(sep).join("/"))}
# Paths are relative to this file, and \${env.NAME} reads the environment. Check it with: lading doctor

# The places where files land.
sources:
  inbox:
    url: ./inbox # or s3://bucket/dir, abfss://box@account.dfs.core.windows.net/dir, sftp://user@host/dir
    # afterPickup: archive # published files move to inbox/archive; or keep, delete, rename

# A feed's name is the processType that a manifest gives. Its table must exist, and its column types rule.
feeds:
${feedLines(table).map(indented).join("\n")}
`;
}
