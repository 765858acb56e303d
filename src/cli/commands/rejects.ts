import { pipeline } from "node:stream/promises";
import { stringify } from "csv-stringify/sync";
import type { RejectReceipt } from "../../domain/receipt.js";
import { printable } from "../../domain/text.js";
import { loadReceipt } from "../../postgres/receipts.js";
import { readRejects } from "../../postgres/rejects.js";
import type { GlobalOptions } from "../options.js";
import { withServices } from "../session.js";

const columns: (keyof RejectReceipt)[] = ["file", "record", "line", "column", "reason", "text"];

type Pages = AsyncIterable<RejectReceipt[]>;

async function* asJson(pages: Pages): AsyncGenerator<string> {
  let separator = "";
  yield "[";
  for await (const page of pages) {
    yield separator + page.map((reject) => `\n${JSON.stringify(reject)}`).join(",");
    separator = ",";
  }
  yield "\n]\n";
}

/** A terminal gets no control characters. A spreadsheet gets no formulas, and a mark that tells it the encoding. */
async function* asCsv(pages: Pages): AsyncGenerator<string> {
  const isTerminal = process.stdout.isTTY;
  const cast = isTerminal ? { string: printable } : {};
  yield stringify([columns], { bom: !isTerminal });
  for await (const page of pages)
    yield stringify(page, { columns, escape_formulas: true, quoted_match: /[;\t\r]/, cast });
}

export default function rejects(options: GlobalOptions, id: string): Promise<void> {
  return withServices(options, async ({ db, log }) => {
    const { counts } = await loadReceipt(db, id);
    let printed = 0;
    const counted = async function* (): Pages {
      for await (const page of readRejects(db, id)) {
        printed += page.length;
        yield page;
      }
    };
    await pipeline(counted(), options.json ? asJson : asCsv, process.stdout, { end: false });
    if (printed < counts.rejected) log.warn({ delivery: id }, `The rejects of ${id} have expired under keepRejects.`);
  });
}
