import { runPickup } from "../../client/pickups.js";
import type { Skipped } from "../../domain/pickup-run.js";
import { formatCount } from "../../domain/units.js";
import { exitStatusOf } from "../exit.js";
import { table } from "../output/table.js";
import { withServices } from "../session.js";
import { printReceipt, watch, type WatchOptions } from "../watch.js";

interface PickupCommandOptions extends WatchOptions {
  param?: Record<string, string>;
  date?: string;
}

/** `--json` has every file. */
const skippedShown = 15;

/** Duplicates come last, since a source that keeps its files has many and they are no news. */
function skippedText(skipped: Skipped[]): string {
  const rows = skipped
    .toSorted((a, b) => Number(a.reason === "duplicate") - Number(b.reason === "duplicate"))
    .slice(0, skippedShown)
    .map(({ name, reason }) => [name, reason]);
  if (rows.length < skipped.length) rows.push([`and ${formatCount(skipped.length - rows.length)} more`, ""]);
  return `${table(["skipped", "why"], rows).join("\n")}\n`;
}

export default function pickup(options: PickupCommandOptions, name: string): Promise<number> {
  return withServices(options, async (services) => {
    const { delivery, skipped } = await runPickup(services, name, { params: options.param, date: options.date });
    const receipt = delivery === null ? null : await watch(services, delivery, options);
    if (options.json) {
      console.log(JSON.stringify({ delivery: receipt, skipped }, null, 2));
    } else {
      if (skipped.length > 0) console.log(skippedText(skipped));
      if (receipt) await printReceipt(services, receipt, options);
      else console.log(`Pickup ${name} found nothing to take. No table has changed.`);
    }
    return receipt ? exitStatusOf(receipt) : 0;
  });
}
