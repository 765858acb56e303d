import { bareTransactionId, stemOf, transactionIdOf } from "../../copies/names.js";
import { LadingError } from "../../domain/errors.js";
import { baseNameOf } from "../../domain/paths.js";
import type { GlobalOptions } from "../options.js";

interface NameOptions extends GlobalOptions {
  subscription?: string;
  runtime?: string;
  payload?: string;
  transaction?: string;
  base: string;
  start: Date;
}

function transactionIdFrom({ subscription, runtime, payload, transaction }: NameOptions): string {
  if (transaction !== undefined && (subscription ?? runtime ?? payload) === undefined)
    return bareTransactionId(transaction);
  if (transaction === undefined && subscription !== undefined && runtime !== undefined && payload !== undefined) {
    return transactionIdOf(subscription, runtime, payload);
  }
  throw new LadingError("usage", "A name needs --subscription, --runtime and --payload, or else --transaction.");
}

export default function name(options: NameOptions): void {
  const transactionId = transactionIdFrom(options);
  const stem = stemOf(transactionId, baseNameOf(options.base), options.start);
  console.log(options.json ? JSON.stringify({ name: stem, transactionId }, null, 2) : stem);
}
