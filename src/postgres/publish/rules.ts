import {
  checksOf,
  hasBeforeRowTrigger,
  partitionBoundsOf,
  uniqueIndexesOf,
  type ForeignKey,
  type UniqueIndex,
} from "../catalog/constraints.js";
import { quoteName, type Sql } from "../database.js";
import type { Classified } from "./classify.js";
import { isStoredAlready, keysMatch, refersTo, updatedValues } from "./expressions.js";
import { drawsFromSequence, futureRows, keptRows, proposedRows, purgedRows } from "./future-rows.js";
import { isAlwaysGiven } from "./load.js";

/** One constraint, as a question about all records at once. */
export interface Rule {
  /** What Postgres calls it in an error: the constraint's name, or the column's for NOT NULL. */
  name: string;
  columns: string[];
  reason: string;
  /** SQL for the `_position` of each record that breaks it. */
  violators: string;
}

function identityRules({ load, records, counts }: Classified): Rule[] {
  if (counts.updated === 0) return [];
  const identities = updatedValues(load).filter(({ column }) => column.identityAlways);
  return identities.map((identity) => ({
    name: identity.column.name,
    columns: [identity.column.name],
    reason: "differs from that of its row, where it is an identity that cannot be updated",
    violators: `select s.position from ${records} s join ${load.table.name} t on ${keysMatch(load)}
                where s.outcome = 'updated' and not ${isStoredAlready(identity)}`,
  }));
}

/** The rules about a row on its own. They come first, since a row that they refuse conflicts with no other. */
export async function rowRules(sql: Sql, classified: Classified): Promise<Rule[]> {
  const { table } = classified.load;
  const rule = (name: string, columns: string[], reason: string, holds: string): Rule => ({
    name,
    columns,
    reason,
    violators: `select _position from ${proposedRows(classified)} p where not (${holds})`,
  });
  const bounds = await partitionBoundsOf(sql, table.name);
  return [
    ...table.columns
      .filter(
        (column, index) => column.notNull && (!drawsFromSequence(column) || isAlwaysGiven(classified.load, index)),
      )
      .map(({ name }) =>
        rule(name, [name], "has no value, but the column is NOT NULL", `${quoteName(name)} is not null`),
      ),
    ...(await checksOf(sql, table.name)).map(({ name, columns, expression }) =>
      rule(name, columns, `breaks the constraint ${name}`, expression),
    ),
    ...identityRules(classified),
    ...(bounds ? [rule("", [], `fits no partition of ${table.name}`, `(${bounds}) is true`)] : []),
  ];
}

function uniqueRule(classified: Classified, index: UniqueIndex): Rule {
  const { table, key, appends } = classified.load;
  const entries = index.expressions.map((_, at) => `e${at}`);
  const identity = appends ? "null::text" : `row(${key.map(quoteName).join(", ")})::text`;
  // A NULL that counts as a value is compared as an array of one, which can still be hashed.
  const values = index.expressions.map((value, at) => `${index.nullsDistinct ? value : `array[${value}]`} as e${at}`);
  const indexed = (rows: string, position = "null"): string =>
    `(select * from (select ${position} as _position, ${identity} as _key, ${values.join(", ")}
                     from ${rows} r where ${index.predicate}) e
      where ${entries.map((entry) => `${entry} is not null`).join(" and ")})`;
  const proposed = indexed(proposedRows(classified), "_position");
  const sameEntry = entries.map((entry) => `k.${entry} = p.${entry}`).join(" and ");
  // Among records, a value stays with the one whose row has it already, and otherwise goes to the first. A kept row
  // with the record's own key is no rival: it has only just been written, and calls for classifying again.
  const violators = `
    select _position from (
      select p._position, row_number() over (
        partition by ${entries.map((entry) => `p.${entry}`).join(", ")} order by k._key is null, p._position) as rank
      from ${proposed} p left join ${indexed(table.name)} k on ${sameEntry} and k._key = p._key
    ) ranked where rank > 1
    union
    select p._position from ${proposed} p join ${indexed(keptRows(table.name, classified))} k on ${sameEntry}
    where (k._key = p._key) is not true`;
  const reason = `has the value of another row or an earlier record, which the unique index ${index.name} forbids`;
  return { name: index.name, columns: index.columns, reason, violators };
}

function foreignKeyRules(classified: Classified, key: ForeignKey, tables: Classified[]): Rule[] {
  const { name, child, childColumns, parent, parentColumns } = key;
  const own = classified.load.table.name;
  const future = (table: string): string[] =>
    futureRows(
      table,
      tables.find(({ load }) => load.table.name === table),
    );
  const joined = refersTo(key, "c", "p");
  const rules: Rule[] = [];
  if (child === own) {
    const conditions = [
      ...childColumns.map((column) => `c.${quoteName(column)} is not null`),
      ...future(parent).map((rows) => `not exists (select from ${rows} p where ${joined})`),
    ];
    const violators = `select _position from ${proposedRows(classified)} c where ${conditions.join(" and ")}`;
    const reason = `refers to no row of ${parent}, which the foreign key ${name} forbids`;
    rules.push({ name, columns: childColumns, reason, violators });
  }
  if (parent === own && key.restricts && classified.counts.deleted > 0) {
    const violators = future(child)
      .map(
        (rows) =>
          `select _position from ${purgedRows(classified)} p where exists (select from ${rows} c where ${joined})`,
      )
      .join(" union ");
    const reason = `cannot be purged while rows of ${child} still refer to it through the foreign key ${name}`;
    rules.push({ name, columns: parentColumns, reason, violators });
  }
  return rules;
}

/** The rules about a row among others: foreign keys, and unique indexes that the key does not already satisfy. */
export async function relationRules(
  sql: Sql,
  classified: Classified,
  tables: Classified[],
  foreignKeys: ForeignKey[],
): Promise<Rule[]> {
  const { table, key, appends } = classified.load;
  const indexes = await uniqueIndexesOf(sql, table.name);
  const followsFromKey = ({ expressions }: UniqueIndex): boolean =>
    !appends && key.every((column) => expressions.includes(column) || expressions.includes(quoteName(column)));
  return [
    ...foreignKeys.flatMap((foreignKey) => foreignKeyRules(classified, foreignKey, tables)),
    ...indexes.filter((index) => !followsFromKey(index)).map((index) => uniqueRule(classified, index)),
  ];
}

/** Where a trigger may mend rows, only the rules that Postgres has really raised can be trusted to refuse one. */
export async function trustworthy(sql: Sql, table: string, rules: Rule[], raised: Set<string>): Promise<Rule[]> {
  return (await hasBeforeRowTrigger(sql, table)) ? rules.filter((rule) => raised.has(rule.name)) : rules;
}
