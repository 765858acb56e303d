import type { CopyReceipt } from "../../domain/copy.js";
import { sum } from "../../domain/counts.js";
import { printable } from "../../domain/text.js";
import { countOf, formatCount } from "../../domain/units.js";
import type { Trace } from "../../postgres/copies/receipts.js";

/** A line for each lake. `--json` has every chunk. */
export function copyLines(copies: CopyReceipt[]): string[] {
  return [...new Set(copies.map((copy) => copy.lake))].map((lake) => {
    const own = copies.filter((copy) => copy.lake === lake);
    const { manifest } = own[0]!;
    const records = countOf(
      sum(own, (copy) => copy.records),
      "record",
    );
    if (manifest !== null) return `Copied ${records} to ${lake}, listed in ${manifest}`;
    const written = own.filter((copy) => copy.writtenAt !== null).length;
    return `The copy in ${lake} has ${formatCount(written)} of ${countOf(own.length, "chunk")}, and no manifest.`;
  });
}

function traceLines(trace: Trace): string[] {
  return [
    trace.name,
    `  delivery    ${trace.delivery} (${trace.state})`,
    `  file        ${trace.path} in ${trace.source}`,
    `  chunk       ${trace.chunk} (${trace.chunk + 1} of ${trace.chunks}), ${countOf(trace.records, "record")}`,
    `  runtime     ${trace.runtime}`,
    `  start date  ${trace.startDate}`,
    `  lake        ${trace.lake}`,
    `  written     ${trace.writtenAt ?? "no"}`,
  ];
}

export function traceText(traces: Trace[]): string {
  return traces.map((trace) => traceLines(trace).map(printable).join("\n")).join("\n\n");
}
