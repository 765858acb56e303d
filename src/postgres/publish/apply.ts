import { LadingError } from "../../domain/errors.js";
import { countOf, formatCount } from "../../domain/units.js";
import type { ForeignKey } from "../catalog/constraints.js";
import { quoteName, type Transaction } from "../database.js";
import { refuseCascades } from "./cascades.js";
import type { Classified } from "./classify.js";
import { withIndexesBuiltLast } from "./empty-table.js";
import { insertedValues, isOlderThanRow, isStoredAlready, keysMatch, refersTo, updatedValues } from "./expressions.js";

/**
 * How a statement finds the rows that were classified. By `address` is fastest, and misses a row that anyone has
 * written since. By `key` also finds such a row, so it is used once the rows are locked.
 */
export type Aim = "address" | "key";

/**
 * The planner takes each fetch by address for a disk seek, and would rather hash both tables whole. The classification
 * has only just read those pages: fetching 100,000 rows of 2 million takes a third of the time.
 */
export const plannerSettings: Record<Aim, Record<string, string>> = { address: { random_page_cost: "0.01" }, key: {} };

const atAddress = "t.ctid = s.row_id and t.tableoid = s.row_table and t.xmin = s.row_version";

function finds({ load }: Classified, aim: Aim): string {
  return aim === "address" ? atAddress : `${keysMatch(load)} and not ${isOlderThanRow(load)}`;
}

/** Runs a statement that must touch exactly the rows that were counted for it. */
async function change(tx: Transaction, { load }: Classified, expected: number, statement: string): Promise<void> {
  if (expected === 0) return;
  const touched = await tx.run(statement);
  if (touched === expected) return;
  throw new LadingError(
    "table-refused",
    `${load.table.name} took ${formatCount(touched)} of ${countOf(expected, "change")}.`,
    "Look for a trigger or a policy that skips rows, then replay.",
  );
}

async function insertRows(tx: Transaction, classified: Classified): Promise<void> {
  const { load, records, counts } = classified;
  const values = insertedValues(load);
  const columns = values.length > 0 ? `(${values.map(({ column }) => quoteName(column.name)).join(", ")})` : "";
  const statement = `insert into ${load.table.name} ${columns} overriding system value
                     select ${values.map(({ value }) => value).join(", ")} from ${records} s where outcome = 'inserted'`;
  const insert = (): Promise<void> => change(tx, classified, counts.inserted, statement);
  // A table that only this transaction has emptied still has readers, who must not be blocked.
  await (classified.plan ? insert() : withIndexesBuiltLast(tx, load.table.name, counts.inserted, insert));
}

function updateRows(tx: Transaction, classified: Classified, aim: Aim): Promise<void> {
  const { load, records, counts } = classified;
  const values = updatedValues(load);
  const settable = values.filter(({ column }) => !column.identityAlways);
  const conditions = [finds(classified, aim), ...values.filter((one) => !settable.includes(one)).map(isStoredAlready)];
  const assignments = settable.map(({ column, value }) => `${quoteName(column.name)} = ${value}`);
  const update = `update ${load.table.name} t set ${assignments.join(", ")}
                  from ${records} s where s.outcome = 'updated' and ${conditions.join(" and ")}`;
  // A record can differ in nothing but an identity column, and then no row can take it.
  return change(tx, classified, counts.updated, assignments.length > 0 ? update : "select where false");
}

function deleteByAddress({ load, plan }: Classified): string {
  return `delete from ${load.table.name} t using ${plan} s where s.outcome in ('deleted', 'absent') and ${atAddress}`;
}

/** Deletes the rows that can go before their table's others, as no row refers to them. Gives their number. */
async function deleteChildless(tx: Transaction, classified: Classified, keys: ForeignKey[]): Promise<number> {
  const { removedRows, counts } = classified;
  if (removedRows === 0 || counts.inserted + counts.updated === 0) return 0;
  const childless = keys.map((key) => `not exists (select from ${key.child} c where ${refersTo(key, "c", "t")})`);
  return tx.run([deleteByAddress(classified), ...childless].join(" and "));
}

async function deleteRows(tx: Transaction, classified: Classified, aim: Aim, goneAlready = 0): Promise<void> {
  const { load, records, removedRows, absentRows } = classified;
  const table = load.table.name;
  if (aim === "address") return change(tx, classified, removedRows - goneAlready, deleteByAddress(classified));
  // One statement, since a row may refer to another that goes with it.
  const purged = `exists (select from ${records} s where s.outcome = 'deleted' and ${finds(classified, aim)})`;
  const absent = `not exists (select from ${load.staging} s where ${keysMatch(load)})`;
  const doomed = [purged, ...(absentRows > 0 ? [absent] : [])].map(
    (condition) => `select t.tableoid, t.ctid from ${table} t where ${condition}`,
  );
  const statement = `delete from ${table} where (tableoid, ctid) in (${doomed.join(" union all ")})`;
  return change(tx, classified, removedRows, statement);
}

/** Keeps the application from changing the rows again between the next classification and its statements. */
export async function lockRows(tx: Transaction, { load, records, plan }: Classified): Promise<void> {
  if (!plan) return;
  await tx.run(
    `select count(*) from (
       select from ${load.table.name} t join ${records} s on ${keysMatch(load)}
       where s.outcome in ('updated', 'deleted') for no key update of t
     ) locked`,
  );
}

/** @param tables Parents before their children. */
export async function apply(tx: Transaction, tables: Classified[], foreignKeys: ForeignKey[], aim: Aim): Promise<void> {
  const nameOf = ({ load }: Classified): string => load.table.name;
  const keysInto = (table: Classified): ForeignKey[] =>
    foreignKeys.filter((key) => key.parent === nameOf(table) && tables.some((other) => key.child === nameOf(other)));
  const parents = tables.filter((table) => keysInto(table).length > 0).reverse();

  // Removing and updating first frees unique values for new rows. A row goes only after those that refer to it.
  for (const table of tables.filter((one) => !parents.includes(one))) await deleteRows(tx, table, aim);
  const gone = new Map<Classified, number>();
  for (const table of aim === "address" ? parents : [])
    gone.set(table, await deleteChildless(tx, table, keysInto(table)));
  for (const table of tables) {
    const refersToItself = keysInto(table).some((key) => key.child === nameOf(table));
    if (!refersToItself) await updateRows(tx, table, aim);
    await insertRows(tx, table);
    if (refersToItself) await updateRows(tx, table, aim);
  }
  for (const table of parents) await deleteRows(tx, table, aim, gone.get(table));
  await refuseCascades(tx, tables, foreignKeys);
  await tx.run("set constraints all immediate");
}
