import { printable } from "../../domain/text.js";
import { formatCount } from "../../domain/units.js";

/** Numbers stand to the right, and null is a number that is not known. */
export type Cell = string | number | null;

export function table(header: string[], rows: Cell[][]): string[] {
  const text = (cell: Cell): string =>
    typeof cell === "string" ? printable(cell) : cell === null ? "-" : formatCount(cell);
  const lines = [header, ...rows].map((row) => row.map(text));
  const columns = header.map((_, at) => ({
    width: lines.reduce((widest, line) => Math.max(widest, line[at]!.length), 0),
    isNumeric: rows.some((row) => typeof row[at] !== "string"),
  }));
  return lines.map((line) =>
    columns
      .map(({ width, isNumeric }, at) => (isNumeric ? line[at]!.padStart(width) : line[at]!.padEnd(width)))
      .join("  ")
      .trimEnd(),
  );
}
