import type { OutcomeCounts } from "./counts.js";
import { countOf, formatCount } from "./units.js";

/** Below this size, any share of a table may go unasked. */
export const guardedTableRows = 1_000;

/** What publishing would do to one table, and what has happened there since the delivery arrived. */
export interface Effect {
  table: string;
  counts: OutcomeCounts;
  removedRows: number;
  /** Exact wherever it is few enough for `removedRows` to exceed the share. */
  tableRows: number;
  holdIfRemoves: number;
  appends: boolean;
  replaces: boolean;
  onlyUpsertsUnderVersion: boolean;
  /** The records that would change a row of their own version, if it is overtaken. */
  ties: number;
  /** The deliveries that arrived later and have already published to this table. */
  overtaken: { latest: string; replaced: boolean } | null;
}

export interface Hold {
  reason: "overtaken" | "resent" | "removes-much" | "replace-with-rejects";
  table: string;
  message: string;
}

/** What a person is shown, and so what an approval covers. */
export interface Doubt {
  holds: Hold[];
  counts: OutcomeCounts;
  removedRows: number;
}

function changesRows({ counts, removedRows, appends }: Effect): boolean {
  return !appends && counts.inserted + counts.updated + removedRows > 0;
}

/** @param original The published delivery with the same file names and bytes. */
export function isDuplicate(effects: readonly Effect[], original: string | undefined): boolean {
  return original !== undefined && !effects.some(changesRows);
}

export function holdsOn(effect: Effect, original: string | undefined): Hold[] {
  const { table, counts, removedRows, tableRows, holdIfRemoves, overtaken, ties } = effect;
  const holds: Hold[] = [];
  const hold = (reason: Hold["reason"], message: string): void => void holds.push({ reason, table, message });

  const versionDecides = effect.onlyUpsertsUnderVersion && !overtaken?.replaced && ties === 0;
  if (overtaken && !effect.appends && !versionDecides) {
    const tied = ties > 0 ? `, and ${countOf(ties, "record")} would change a row of the same version` : "";
    hold("overtaken", `${overtaken.latest} arrived later and has already published to ${table}${tied}.`);
  }
  if (original !== undefined && changesRows(effect)) {
    hold("resent", `It repeats the files of ${original}, and would undo what has changed in ${table} since.`);
  }
  if (tableRows >= guardedTableRows && removedRows > holdIfRemoves * tableRows) {
    const rows = `${formatCount(removedRows)} of the ${formatCount(tableRows)} rows`;
    const limit = `${Number((holdIfRemoves * 100).toFixed(6))}%`;
    hold("removes-much", `It would remove ${rows} of ${table}, and holdIfRemoves is ${limit}.`);
  }
  if (effect.replaces && counts.rejected > 0) {
    const rejects = `${formatCount(counts.rejected)} rejected records`;
    hold("replace-with-rejects", `It replaces ${table} but has ${rejects}, whose rows may be removed.`);
  }
  return holds;
}

export function isCovered(doubt: Doubt, approved: Doubt | null): boolean {
  if (doubt.holds.length === 0) return true;
  if (!approved) return false;
  const wasShown = ({ reason, table }: Hold): boolean =>
    approved.holds.some((shown) => shown.reason === reason && shown.table === table);
  const harms = ["inserted", "updated", "deleted", "rejected"] as const;
  return (
    doubt.holds.every(wasShown) &&
    doubt.removedRows <= approved.removedRows &&
    harms.every((outcome) => doubt.counts[outcome] <= approved.counts[outcome])
  );
}
