/**
 * Rows as two values for a statement: their keys, and a JSON object in which it looks up each. A join to a list would
 * take quadratic time, since by Postgres's statistics a new delivery has one row, however many files it lists.
 */
export function lookup<Row, Key extends keyof Row>(rows: Row[], key: Key): [keys: Row[Key][], byKey: string] {
  return [rows.map((row) => row[key]), JSON.stringify(Object.fromEntries(rows.map((row) => [row[key], row])))];
}
