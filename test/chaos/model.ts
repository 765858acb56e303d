export type Action = "upsert" | "append" | "purge";
export type Row = [id: number, value: number];

/** What a table should hold after each delivery, and what each receipt should count. */
export class Model {
  /** Entry n describes the table after n deliveries. */
  readonly digests = ["0 0"];
  readonly counts: Record<string, number>[] = [];
  private readonly keyed = new Map<number, number>();
  private readonly appended: Row[] = [];

  deliver(action: Action, records: Row[]): void {
    const counts = { inserted: 0, updated: 0, unchanged: 0, deleted: 0, not_found: 0, superseded: 0 };
    const winners = new Map(records);
    if (action === "append") {
      this.appended.push(...records);
      counts.inserted = records.length;
    } else {
      counts.superseded = records.length - winners.size;
      for (const [id, value] of winners) counts[this.apply(action, id, value)]++;
    }
    const rows = [...this.keyed, ...this.appended];
    this.digests.push(
      `${rows.length} ${rows.reduce((total, [id, value]) => total + ((id * 7919 + value) ** 2 % 1_000_003), 0)}`,
    );
    this.counts.push({ ...counts, declared: records.length, read: records.length, rejected: 0, suppressed: 0 });
  }

  private apply(action: Action, id: number, value: number) {
    if (action === "purge") return this.keyed.delete(id) ? "deleted" : "not_found";
    const stored = this.keyed.get(id);
    this.keyed.set(id, value);
    return stored === undefined ? "inserted" : stored === value ? "unchanged" : "updated";
  }
}

/** The same digest, in SQL. */
export const digestOfRows = "count(*) || ' ' || coalesce(sum((id * 7919 + value) * (id * 7919 + value) % 1000003), 0)";
