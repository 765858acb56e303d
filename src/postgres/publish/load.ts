import { sum } from "../../domain/counts.js";
import type { DeliveryFile } from "../../domain/delivery.js";
import type { ForeignKey } from "../catalog/constraints.js";
import type { Target } from "../catalog/target.js";
import type { Sql } from "../database.js";
import type { StoredDelivery } from "../deliveries.js";
import { stagingTable } from "../staging.js";

/** What a delivery has staged for one table, according to the ledger. */
export interface Load extends Target {
  index: number;
  staging: string;
  files: DeliveryFile[];
  accepted: number;
  purges: number;
  /** Indexes of the columns that some loading record has, and of those that some lacks. */
  present: Set<number>;
  lacking: Set<number>;
  warnings: string[];
}

interface LedgerEntry {
  file: number;
  accepted: number;
  purges: number;
  present: number[];
  lacking: number[];
  warnings: string[];
}

export async function loadsOf(sql: Sql, delivery: StoredDelivery, allFiles: DeliveryFile[]): Promise<Load[]> {
  const ledger = await sql.rows<LedgerEntry>(
    "select file, accepted, purges, present, lacking, warnings from lading._chunks where delivery = $1 order by id",
    [delivery.id],
  );
  return delivery.targets!.map((target, index) => {
    const isOwn = (file: DeliveryFile): boolean => target.feeds.includes(file.feed);
    const chunks = ledger.filter((chunk) => isOwn(allFiles[chunk.file]!));
    const lacking = new Set(chunks.flatMap((chunk) => chunk.lacking));
    return {
      ...target,
      index,
      staging: stagingTable(delivery, index),
      files: allFiles.filter(isOwn),
      accepted: sum(chunks, (chunk) => chunk.accepted),
      purges: sum(chunks, (chunk) => chunk.purges),
      present: new Set(chunks.flatMap((chunk) => chunk.present)),
      lacking,
      warnings: [...chunks.flatMap((chunk) => chunk.warnings), ...lackingWarning(target, lacking)],
    };
  });
}

export function isAlwaysGiven({ present, lacking }: Load, column: number): boolean {
  return present.has(column) && !lacking.has(column);
}

function lackingWarning({ table }: Target, lacking: Set<number>): string[] {
  if (lacking.size === 0) return [];
  const names = table.columns.filter((_, index) => lacking.has(index)).map((column) => column.name);
  return [
    `Records for ${table.name} lack ${names.join(", ")}: stored rows keep their value, new rows take the default.`,
  ];
}

/** Parents before their children. Tables in a cycle keep the manifest's order. */
export function parentsFirst(loads: Load[], foreignKeys: ForeignKey[]): Load[] {
  const ordered: Load[] = [];
  const entered = new Set<Load>();
  const visit = (load: Load): void => {
    if (entered.has(load)) return;
    entered.add(load);
    const parents = foreignKeys.filter((key) => key.child === load.table.name).map((key) => key.parent);
    loads.filter((other) => parents.includes(other.table.name)).forEach(visit);
    ordered.push(load);
  };
  loads.forEach(visit);
  return ordered;
}
