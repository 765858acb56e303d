import { sum } from "./counts.js";
import type { Delivery, DeliveryFile } from "./delivery.js";
import { LadingError } from "./errors.js";
import type { Feed } from "./feed.js";
import { countOf, formatCount } from "./units.js";

const findingsInMessage = 5;

/** The first few findings, so that a message about 10,000 files stays short. */
export function firstFew(findings: readonly string[]): string {
  const more = findings.length - findingsInMessage;
  return [...findings.slice(0, findingsInMessage), ...(more > 0 ? [`And ${formatCount(more)} more.`] : [])].join(" ");
}

export function resendStep({ id, manifest }: Pick<Delivery, "id" | "manifest">): string {
  if (!manifest) return `Mend the file, then run: lading replay ${id}`;
  return `Have the sender send it again, with a new manifest if its size or count changes. If no listener runs: lading replay ${id}`;
}

/** Each file must match its own count, so that two errors cannot cancel out. */
export function reconcile(delivery: Delivery, files: readonly DeliveryFile[]): void {
  const findings = files.flatMap(({ name, declared, read }) =>
    declared === null || declared === read
      ? []
      : [`${name} has ${countOf(read, "record")}, but the manifest says ${formatCount(declared)}.`],
  );
  if (findings.length > 0) throw new LadingError("count-mismatch", firstFew(findings), resendStep(delivery));
}

function rejectsAllowed({ maxRejects }: Feed, read: number): number {
  // The small addition keeps 0.29 * 100 from rounding down to 28.
  return "count" in maxRejects ? maxRejects.count : Math.floor(maxRejects.share * read + 1e-9);
}

/** One finding for each feed whose files have more rejects than it allows. */
export function excessRejects(
  delivery: Delivery,
  files: readonly DeliveryFile[],
  rejectedIn: (file: DeliveryFile) => number,
): string[] {
  return delivery.feeds.flatMap((feed) => {
    const own = files.filter((file) => file.feed === feed.name);
    const read = sum(own, (file) => file.read);
    const rejected = sum(own, rejectedIn);
    const allowed = rejectsAllowed(feed, read);
    if (rejected <= allowed) return [];
    const share = `${formatCount(rejected)} of ${countOf(read, "record")}`;
    return [`Feed ${feed.name} rejected ${share}, and its maxRejects allows ${formatCount(allowed)}.`];
  });
}
