import type { Delivery } from "../../domain/delivery.js";
import { positionsPerFile } from "../../domain/position.js";
import type { ForeignKey } from "../catalog/constraints.js";
import type { Sql } from "../database.js";
import { stagedRecordText } from "../rejects.js";
import type { Classified } from "./classify.js";
import { relationRules, rowRules, trustworthy, type Rule } from "./rules.js";

export function refuse(tx: Sql, delivery: Delivery, { load }: Classified, rule: Rule): Promise<number> {
  return tx.run(
    `insert into lading._rejects (delivery, file, record, line, "column", reason, text, by_table)
     select $1, position / ${positionsPerFile}, position % ${positionsPerFile}, line, nullif($2, ''), $3,
            ${stagedRecordText(load)}, true
     from ${load.staging} s where position in (${rule.violators})
     on conflict do nothing`,
    [delivery.id, rule.columns.join(", "), rule.reason],
  );
}

/**
 * Makes rejects of records that the tables' constraints would refuse, and gives their number. That can change what
 * becomes of other records, so the caller classifies and vets again until there are no more.
 *
 * @param raised The names of the constraints that Postgres has reported so far.
 */
export async function vet(
  tx: Sql,
  delivery: Delivery,
  tables: Classified[],
  foreignKeys: ForeignKey[],
  raised: Set<string>,
): Promise<number> {
  const kindsOfRule = [rowRules, (sql: Sql, table: Classified) => relationRules(sql, table, tables, foreignKeys)];
  for (const rulesOf of kindsOfRule) {
    let refused = 0;
    for (const table of tables) {
      for (const rule of await trustworthy(tx, table.load.table.name, await rulesOf(tx, table), raised)) {
        refused += await refuse(tx, delivery, table, rule);
      }
    }
    if (refused > 0) return refused;
  }
  return 0;
}

/** The tables may have changed since an earlier try refused these records. */
export async function forgetRefusals(tx: Sql, { id }: Delivery): Promise<void> {
  await tx.run("delete from lading._rejects where delivery = $1 and by_table", [id]);
}
