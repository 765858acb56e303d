import { pipeline } from "node:stream/promises";
import { stringify } from "csv-stringify";
import type { RejectReceipt } from "../../domain/receipt.js";
import { printable } from "../../domain/text.js";
import { loadReceipt } from "../../postgres/receipts.js";
import { readRejects } from "../../postgres/rejects.js";
import type { GlobalOptions } from "../options.js";
import { withServices } from "../session.js";

const columns: (keyof RejectReceipt)[] = ["file", "record", "line", "column", "reason", "text"];

async function* jsonList(rejects: AsyncIterable<RejectReceipt>): AsyncGenerator<string> {
  let separator = "";
  yield "[";
  for await (const reject of rejects) {
    yield `${separator}\n${JSON.stringify(reject)}`;
    separator = ",";
  }
  yield "\n]\n";
}

/** A terminal gets no control characters. A spreadsheet gets no formulas, and a mark that tells it the encoding. */
function csv(): NodeJS.ReadWriteStream {
  const isTerminal = process.stdout.isTTY;
  const cast = isTerminal ? { string: printable } : {};
  return stringify({ header: true, columns, escape_formulas: true, quoted_match: /[;\t\r]/, bom: !isTerminal, cast });
}

export default function rejects(options: GlobalOptions, id: string): Promise<void> {
  return withServices(options, async ({ db, log }) => {
    const { counts } = await loadReceipt(db, id);
    let printed = 0;
    const counted = async function* (): AsyncGenerator<RejectReceipt> {
      for await (const reject of readRejects(db, id)) {
        printed++;
        yield reject;
      }
    };
    await (options.json
      ? pipeline(jsonList(counted()), process.stdout, { end: false })
      : pipeline(counted(), csv(), process.stdout, { end: false }));
    if (printed < counts.rejected) log.warn({ delivery: id }, `The rejects of ${id} have expired under keepRejects.`);
  });
}
