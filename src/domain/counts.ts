export const outcomes = [
  "inserted",
  "updated",
  "unchanged",
  "deleted",
  "notFound",
  "superseded",
  "suppressed",
  "rejected",
] as const;

/** What publishing does with one record. */
export type Outcome = (typeof outcomes)[number];

export type OutcomeCounts = Record<Outcome, number>;

export interface Counts extends OutcomeCounts {
  /** Null where the sender gave no count. */
  declared: number | null;
  read: number;
}

export function sum<Item>(items: readonly Item[], amount: (item: Item) => number): number {
  return items.reduce((total, item) => total + amount(item), 0);
}

export function addOutcomes(parts: readonly Partial<OutcomeCounts>[]): OutcomeCounts {
  const totals = outcomes.map((outcome) => [outcome, sum(parts, (part) => part[outcome] ?? 0)]);
  return Object.fromEntries(totals) as OutcomeCounts;
}

export function recordsIn(counts: OutcomeCounts): number {
  return sum(outcomes, (outcome) => counts[outcome]);
}
