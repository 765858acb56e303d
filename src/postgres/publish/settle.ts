import type { Delivery } from "../../domain/delivery.js";
import { hasCode, LadingError } from "../../domain/errors.js";
import type { ForeignKey } from "../catalog/constraints.js";
import type { Transaction } from "../database.js";
import { serverErrorOf } from "../errors.js";
import { apply, lockRows, plannerSettings, type Aim } from "./apply.js";
import { Cascaded } from "./cascades.js";
import { classify, type Classified } from "./classify.js";
import { accountsForEveryRecord, judge, type Verdict } from "./judge.js";
import type { Load } from "./load.js";
import { refuse, vet } from "./vet.js";

/** After this many tries against an application that keeps writing the same rows, let go of the locks for a while. */
const triesPerTransaction = 6;

/** Each reject in a chain of rows that refer to one another shows only the next. A lost cause is not followed further. */
const vettingsOnceFailed = 5;

export interface Settled {
  verdict: Verdict;
  tables: Classified[];
}

/**
 * Classifies the records, judges the result and, if it may be published, applies it. Gives undefined if staged records
 * are missing.
 *
 * Most deliveries break no constraint, so Postgres is left to say so. Records are vetted only once a try has failed, or
 * when counts are about to be shown without being applied.
 */
export async function settle(
  tx: Transaction,
  delivery: Delivery,
  loads: Load[],
  foreignKeys: ForeignKey[],
  original: string | undefined,
): Promise<Settled | undefined> {
  const raised = new Set<string>();
  const failures: string[] = [];
  let anyRefused = false;
  let postgresObjected = false;
  let failedVerdicts = 0;
  let aim: Aim = "address";

  for (;;) {
    const tables: Classified[] = [];
    for (const load of loads) tables.push(await classify(tx, delivery, load, anyRefused));
    if (!tables.every(accountsForEveryRecord)) return undefined;

    const verdict = await judge(tx, delivery, tables, original);
    const applies = verdict.state === "published";
    const isLostCause = verdict.state === "failed" && ++failedVerdicts > vettingsOnceFailed;
    const needsVetting = (failures.length > 0 || !applies) && !verdict.isDuplicate && !isLostCause;
    if (needsVetting && (await vet(tx, delivery, tables, foreignKeys, raised)) > 0) {
      anyRefused = true;
      continue;
    }
    if (!applies) return { verdict, tables };

    try {
      await tx.tentatively(() => tx.withSettings(plannerSettings[aim], () => apply(tx, tables, foreignKeys, aim)));
      return { verdict, tables };
    } catch (error) {
      if (!hasCode(error, "table-refused")) throw error;
      if (error instanceof Cascaded && (await refuse(tx, delivery, error.table, error.rule)) > 0) {
        anyRefused = true;
        continue;
      }
      // The same failure from the same counts, with the rows locked, is the data's fault and not a race.
      const failure = JSON.stringify([aim, error.message, verdict.counts]);
      if (failures.includes(failure)) throw error;
      if (failures.push(failure) >= triesPerTransaction + raised.size) {
        throw new LadingError("unreachable", "Other sessions keep changing the rows that this delivery writes.");
      }
      const objection = serverErrorOf(error);
      if (objection) raised.add(objection.constraint ?? objection.column ?? objection.dataType ?? "");
      if (!objection || postgresObjected) {
        for (const table of tables) await lockRows(tx, table);
        aim = "key";
      }
      postgresObjected ||= objection !== undefined;
    }
  }
}
