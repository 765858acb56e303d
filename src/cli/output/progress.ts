import type { Log } from "../../domain/log.js";
import type { Receipt } from "../../domain/receipt.js";
import { printable } from "../../domain/text.js";
import { countOf, formatCount, formatDuration } from "../../domain/units.js";
import { logTo, plainLog } from "./plain-log.js";
import { pendingLines, standing } from "./receipt.js";

export interface ProgressDisplay {
  show: (receipt: Receipt) => void;
  clear: () => void;
  /** Writes above the display. */
  log: Log;
}

const barWidth = 24;
/** Away from a terminal, a line is written when the state changes, and otherwise at most this often. */
const plainLineEvery = 5_000;

function headline(receipt: Receipt): string {
  const { read, declared } = receipt.counts;
  return `${standing(receipt)}: ${declared === null ? "" : `${formatCount(read)} of `}${countOf(declared ?? read, "record")} read`;
}

function bar({ counts: { read, declared } }: Receipt): string[] {
  if (!declared) return [];
  const filled = Math.round(Math.min(read / declared, 1) * barWidth);
  return ["█".repeat(filled) + "░".repeat(barWidth - filled)];
}

function plainLines(): ProgressDisplay {
  let last = { state: "", text: "", at: 0 };
  const show = (receipt: Receipt): void => {
    const text = [`${headline(receipt)}.`, ...pendingLines(receipt, 1)].join(" ");
    const isDue = receipt.state !== last.state || (text !== last.text && Date.now() - last.at > plainLineEvery);
    if (!isDue) return;
    last = { state: receipt.state, text, at: Date.now() };
    console.error(printable(text));
  };
  return { show, clear() {}, log: plainLog };
}

/** A block that redraws itself on a terminal, and plain lines elsewhere. Both go to standard error. */
export async function progressDisplay(): Promise<ProgressDisplay> {
  if (!process.stderr.isTTY) return plainLines();
  const { logUpdateStderr: block } = await import("log-update");
  const startedAt = Date.now();
  return {
    show(receipt) {
      const elapsed = formatDuration(Math.floor((Date.now() - startedAt) / 1000) * 1000);
      const lines = [headline(receipt), [...bar(receipt), elapsed].join(" "), ...pendingLines(receipt, 8)];
      block(lines.map(printable).join("\n"));
    },
    clear() {
      block.clear();
      block.done();
    },
    log: logTo((line) => block.persist(line)),
  };
}
