import { looseName } from "../records/layout.js";

/** Postgres cuts a name at 63 bytes. This leaves room for a number. */
const longestName = 58;
const systemColumns = /^(tableoid|ctid|[xc]m(in|ax))$/;

/** `Cust No.` and `custNo` become `cust_no`. */
export function snakeCase(text: string): string {
  const words = text.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2").match(/[\p{L}\p{M}\p{N}]+/gu) ?? ["unnamed"];
  const letters = [...words.join("_").toLowerCase()].slice(0, longestName);
  while (Buffer.byteLength(letters.join("")) > longestName) letters.pop();
  return letters.join("");
}

/** A column's name for each field, and the feed's `columns` for those that would not find each other. */
export function nameColumns(fields: string[]): { names: string[]; renamed: Record<string, string> } {
  const names: string[] = [];
  for (const field of fields) {
    const plain = snakeCase(field).replace(systemColumns, "$&_");
    let name = plain;
    for (let number = 2; names.includes(name); number++) name = `${plain}_${number}`;
    names.push(name);
  }

  const looseFields = fields.map(looseName);
  const isEvident = (name: string, at: number): boolean =>
    looseFields.indexOf(looseName(name)) === at && looseFields.lastIndexOf(looseName(name)) === at;
  // A field must not read the environment through the settings. The space makes no difference to a match.
  const entries = names.map((name, at) => [name, fields[at]!.replaceAll("${", "$ {")] as const);
  return { names, renamed: Object.fromEntries(entries.filter(([name], at) => !isEvident(name, at))) };
}
