import { addOutcomes, type Outcome, type OutcomeCounts } from "../../domain/counts.js";
import type { Delivery } from "../../domain/delivery.js";
import { positionsPerFile } from "../../domain/position.js";
import type { Sql, Transaction } from "../database.js";
import { serverErrorOf } from "../errors.js";
import { columnIndex, isOlderThanRow, isStoredAlready, keysMatch, updatedValues } from "./expressions.js";
import type { Load } from "./load.js";
import { setAside } from "./set-aside.js";

/** Each staged record of one table, with its one outcome. */
export interface Classified {
  load: Load;
  /** SQL for the staged records with their `outcome`, and the `row_table`, `row_id` and `row_version` they met. */
  records: string;
  /** A table of the rows that would be updated, deleted or removed by a replace; undefined if there are no rows. */
  plan: string | undefined;
  byFile: Map<number, Partial<OutcomeCounts>>;
  counts: OutcomeCounts;
  /** The rows that a replace removes because no record has their key. */
  absentRows: number;
  removedRows: number;
}

/** Stands in for the table where no record can meet a row, which spares both the join and storing its result. */
const noRow = "null::oid as row_table, null::tid as row_id, null::xid as row_version";
const metRow = "t.tableoid as row_table, t.ctid as row_id, t.xmin as row_version";

function outcomeAgainstRow(load: Load): string {
  const unchanged = updatedValues(load).map(isStoredAlready).join(" and ") || "true";
  return `case when t.ctid is null then ${outcomeWithoutRow}
               when ${isOlderThanRow(load)} then 'superseded'
               when s.purges then 'deleted'
               when ${unchanged} then 'unchanged'
               else 'updated' end`;
}

const outcomeWithoutRow = "case when s.purges then 'notFound' else 'inserted' end";

export async function isEmpty(sql: Sql, table: string): Promise<boolean> {
  return (await sql.rows(`select from ${table} limit 1`)).length === 0;
}

/** Lets the planner choose between looking up a few keys and hashing them all. */
export async function analyzeStaged(tx: Sql, load: Load): Promise<void> {
  if (load.appends) return;
  await tx.run(`analyze ${load.staging} (${load.key.map((name) => `c${columnIndex(load, name)}`).join(", ")})`);
}

/** A parallel join needs shared memory, of which a container has 64 MB unless told otherwise. Then it runs alone. */
async function runInParallel(tx: Transaction, statement: string): Promise<void> {
  const settings = { enable_parallel_hash: "on", parallel_tuple_cost: "0" };
  try {
    await tx.tentatively(() => tx.withSettings(settings, () => tx.run(statement)));
  } catch (error) {
    if (!serverErrorOf(error)?.code?.startsWith("53")) throw error;
    await tx.run(statement);
  }
}

/** Reads the table and changes nothing in it. */
export async function classify(
  tx: Transaction,
  delivery: Delivery,
  load: Load,
  anyRefused: boolean,
): Promise<Classified> {
  const aside = await setAside(tx, delivery, load, anyRefused);
  const staged = aside ? `${load.staging} s left join ${aside} a using (position)` : `${load.staging} s`;
  const unlessAside = (outcome: string): string => (aside ? `coalesce(a.outcome, ${outcome})` : outcome);

  if (load.appends || (await isEmpty(tx, load.table.name))) {
    const records = `(select s.*, ${unlessAside(outcomeWithoutRow)} as outcome, ${noRow} from ${staged})`;
    return { load, records, plan: undefined, ...(await countOutcomes(tx, load, records)), absentRows: 0 };
  }

  const plan = `lading_plan_${load.index}`;
  await runInParallel(
    tx,
    `drop table if exists pg_temp.${plan};
     create temp table ${plan} on commit drop as
     select s.position, s.ctid as staged, ${metRow}, ${unlessAside(outcomeAgainstRow(load))} as outcome
     from ${staged} left join ${load.table.name} t on ${keysMatch(load)}`,
  );
  const { byFile, counts, removedRows } = await countOutcomes(tx, load, plan);
  const absentRows = load.replaces
    ? await tx.run(
        `insert into ${plan} (row_table, row_id, row_version, outcome)
         select ${metRow}, 'absent' from ${load.table.name} t
         where not exists (select from ${load.staging} s where ${keysMatch(load)})`,
      )
    : 0;
  await tx.run(`analyze ${plan} (outcome)`);
  const records = `(select s.*, outcome, row_table, row_id, row_version from ${plan} p join ${load.staging} s on s.ctid = p.staged)`;
  return { load, records, plan, byFile, counts, absentRows, removedRows: removedRows + absentRows };
}

async function countOutcomes(
  tx: Sql,
  load: Load,
  records: string,
): Promise<Pick<Classified, "byFile" | "counts" | "removedRows">> {
  // A purge whose key is not unique has a row here for each table row that it met.
  const groups = await tx.rows<{ file: number; outcome: Outcome; records: number; rows: number }>(
    `select position / ${positionsPerFile} as file, outcome, count(*) as rows,
            count(${load.keyIsUnique || load.appends ? "*" : "distinct position"}) as records
     from ${records} r group by 1, 2`,
  );
  const byFile = new Map<number, Partial<OutcomeCounts>>();
  let removedRows = 0;
  for (const { file, outcome, records, rows } of groups) {
    byFile.set(file, { ...byFile.get(file), [outcome]: records });
    if (outcome === "deleted") removedRows += rows;
  }
  return { byFile, counts: addOutcomes([...byFile.values()]), removedRows };
}
