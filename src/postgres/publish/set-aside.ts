import type { Delivery } from "../../domain/delivery.js";
import { positionsPerFile } from "../../domain/position.js";
import { quoteText, type Sql } from "../database.js";
import { stagedKey, stagedValue } from "./expressions.js";
import type { Load } from "./load.js";
import { suppressedPositions } from "./purged-keys.js";

/** SQL for a number that equal keys share, if their types can give one. */
function numberOfKey(load: Load): string | undefined {
  const columns = load.table.columns.filter(({ name }) => load.key.includes(name));
  const areAll = (types: RegExp): boolean => columns.every(({ bareType }) => types.test(bareType));
  const key = stagedKey(load);
  if (columns.length === 1 && columns[0]!.type.kind === "integer") return key;
  if (columns.length === 1 && areAll(/^(text|character varying)$/)) return `hashtextextended(${key}, 0)`;
  const isHashable = areAll(/^(text|character|bpchar|smallint|integer|bigint|numeric|uuid|date|timestamp)[^[]*$/);
  return isHashable ? `hash_record_extended(row(${key}), 0)` : undefined;
}

/** Sorting numbers takes a third of the time of grouping keys, and for most deliveries it settles the question. */
async function mayRepeatKeys(tx: Sql, load: Load): Promise<boolean> {
  const number = numberOfKey(load);
  if (!number) return true;
  const query = `select count(distinct ${number}) < count(*) as repeats from ${load.staging} s`;
  return (await tx.one<{ repeats: boolean }>(query)).repeats;
}

/** Of the records that share a key, all but the winner. */
function supersededPositions(load: Load, aside: string): string {
  const key = stagedKey(load);
  // A purge without a version cannot be ranked by one, so it beats what comes before it and loses to what comes after.
  const ranking = load.version
    ? `position < last_plain_purge, ${stagedValue(load, load.version)} desc nulls last, position desc`
    : "position desc";
  const lastPlainPurge = load.version
    ? `coalesce(max(position) filter (where ${stagedValue(load, load.version)} is null) over (partition by ${key}), 0)`
    : "0";
  return `
    select position from (
      select position, row_number() over (partition by ${key} order by ${ranking}) as rank
      from (
        select s.*, ${lastPlainPurge} as last_plain_purge from ${load.staging} s
        where (${key}) in (select ${key} from ${load.staging} s group by ${key} having count(*) > 1)
          and not exists (select from ${aside} a where a.position = s.position)
      ) s
    ) ranked where rank > 1`;
}

/**
 * Settles the records whose outcome does not depend on the table's rows: rejected, suppressed and superseded.
 * Gives the temporary table of their positions and outcomes, or undefined if there are none.
 */
export async function setAside(
  tx: Sql,
  delivery: Delivery,
  load: Load,
  anyRefused: boolean,
): Promise<string | undefined> {
  const aside = `lading_aside_${load.index}`;
  const rejected = `select file * ${positionsPerFile} + record as position from lading._rejects
                    where delivery = ${quoteText(delivery.id)} and by_table
                      and file in (${load.files.map((file) => file.index).join(", ")})`;
  const steps = {
    rejected: anyRefused ? rejected : undefined,
    suppressed: await suppressedPositions(tx, delivery, load),
    superseded: !load.appends && (await mayRepeatKeys(tx, load)) ? supersededPositions(load, aside) : undefined,
  };

  if (!Object.values(steps).some(Boolean)) return undefined;

  await tx.run(
    `drop table if exists pg_temp.${aside}; create temp table ${aside} (position bigint, outcome text) on commit drop`,
  );
  let count = 0;
  for (const [outcome, positions] of Object.entries(steps)) {
    if (!positions) continue;
    const added = await tx.run(
      `insert into ${aside} select position, '${outcome}' from (${positions}) p
       where not exists (select from ${aside} a where a.position = p.position)`,
    );
    if (added > 0) await tx.run(`analyze ${aside}`);
    count += added;
  }
  return count > 0 ? aside : undefined;
}
