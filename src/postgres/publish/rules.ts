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
import { drawsFromSequence, futureRows, keptRows, proposedRows, purgedRows } from "./future-rows.js";

/** One constraint, as a question about all records at once. */
export interface Rule {
  /** What Postgres calls it in an error: the constraint's name, or the column's for NOT NULL. */
  name: string;
  columns: string[];
  reason: string;
  /** SQL for the `_position` of each record that breaks it. */
  violators: string;
}

/** The rules about a row on its own. They come first, since a row that they refuse conflicts with no other. */
export async function rowRules(sql: Sql, classified: Classified): Promise<Rule[]> {
  const { table, present } = classified.load;
  const rule = (name: string, columns: string[], reason: string, holds: string): Rule => ({
    name,
    columns,
    reason,
    violators: `select _position from ${proposedRows(classified)} p where not (${holds})`,
  });
  const bounds = await partitionBoundsOf(sql, table.name);
  return [
    ...table.columns
      .filter((column, index) => column.notNull && (!drawsFromSequence(column) || isAlwaysGiven(index)))
      .map(({ name }) =>
        rule(name, [name], "has no value, but the column is NOT NULL", `${quoteName(name)} is not null`),
      ),
    ...(await checksOf(sql, table.name)).map(({ name, columns, expression }) =>
      rule(name, columns, `breaks the constraint ${name}`, expression),
    ),
    ...(bounds ? [rule("", [], `fits no partition of ${table.name}`, `(${bounds}) is true`)] : []),
  ];

  function isAlwaysGiven(index: number): boolean {
    return present.has(index) && !classified.load.lacking.has(index);
  }
}

function uniqueRule(classified: Classified, index: UniqueIndex): Rule {
  const { table, key, appends } = classified.load;
  const entries = index.expressions.map((_, at) => `e${at}`);
  const identity = appends ? "null" : `row(${key.map(quoteName).join(", ")})::text`;
  // A NULL that counts as a value is compared as an array of one, which can still be hashed.
  const values = index.expressions.map((value, at) => `${index.nullsDistinct ? value : `array[${value}]`} as e${at}`);
  const indexed = (rows: string, extra: string): string =>
    `select * from (select ${extra}, ${identity} as _key, ${values.join(", ")} from ${rows} r where ${index.predicate}) e
     where ${entries.map((entry) => `${entry} is not null`).join(" and ")}`;
  return {
    name: index.name,
    columns: index.columns,
    reason: `has the value of another row or an earlier record, which the unique index ${index.name} forbids`,
    // A stored row with the record's own key has only just been written, and calls for classifying again.
    violators: `
      select _position from (
        select *, row_number() over (partition by ${entries.join(", ")} order by _keeps desc, _position) as rank
        from (${indexed(proposedRows(classified), `_position, ${keepsItsValue(classified, index)} as _keeps`)}) e
      ) p
      where rank > 1
      union
      select _position from (${indexed(proposedRows(classified), "_position")}) p
      where exists (select from (${indexed(keptRows(table.name, classified), "1")}) k
                    where ${entries.map((entry) => `k.${entry} = p.${entry}`).join(" and ")}
                      and (k._key = p._key) is not true)`,
  };
}

/** SQL for whether the proposed row `r` already holds its value in the index, so that a newcomer is the one refused. */
function keepsItsValue({ load, plan }: Classified, { columns }: UniqueIndex): string {
  if (!plan || columns.length === 0) return "false";
  const same = [...load.key, ...columns].map(quoteName).map((column) => `t.${column} = r.${column}`);
  return `exists (select from ${load.table.name} t where ${same.join(" and ")})`;
}

function foreignKeyRules(classified: Classified, key: ForeignKey, tables: Classified[]): Rule[] {
  const { name, child, childColumns, parent, parentColumns } = key;
  const own = classified.load.table.name;
  const future = (table: string): string[] =>
    futureRows(
      table,
      tables.find(({ load }) => load.table.name === table),
    );
  const joined = childColumns
    .map((column, at) => `c.${quoteName(column)} = p.${quoteName(parentColumns[at]!)}`)
    .join(" and ");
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
