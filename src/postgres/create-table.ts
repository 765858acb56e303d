import { partsOfName } from "./catalog/table.js";
import { quoteName } from "./database.js";

/** For a person to read and run. It may be run again, as `lading dev --sql` does at each start. */
export function createTableStatement(table: string, columns: { name: string; type: string }[], key: string[]): string {
  const width = Math.max(...columns.map(({ name }) => quoteName(name).length));
  const lines = columns.map(({ name, type }) => `${quoteName(name).padEnd(width)} ${type}`);
  if (key.length > 0) lines.push(`primary key (${key.map(quoteName).join(", ")})`);
  const name = partsOfName(table).map(([asWritten]) => quoteName(asWritten));
  return `create table if not exists ${name.join(".")} (\n  ${lines.join(",\n  ")}\n);`;
}
