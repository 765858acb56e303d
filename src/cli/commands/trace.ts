import { basename } from "node:path";
import { bareTransactionId } from "../../copies/names.js";
import { LadingError } from "../../domain/errors.js";
import { withoutTokenSuffix } from "../../domain/paths.js";
import { traceCopies } from "../../postgres/copies/receipts.js";
import type { GlobalOptions } from "../options.js";
import { traceText } from "../output/copies.js";
import { withServices } from "../session.js";

export default function trace(options: GlobalOptions, given: string): Promise<void> {
  const name = bareTransactionId(withoutTokenSuffix(basename(given)));
  if (!/^[0-9a-f]{40}(-|$)/.test(name)) {
    throw new LadingError("usage", `${given} is no traceable name.`, "Give a copy's name or its transaction ID.");
  }
  return withServices(options, async ({ db }) => {
    const traces = await traceCopies(db, name);
    if (traces.length === 0) throw new LadingError("usage", `No delivery in ${db.server} has a copy named ${name}.`);
    console.log(options.json ? JSON.stringify(traces, null, 2) : traceText(traces));
  });
}
