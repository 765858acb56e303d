import { isSuccess } from "../domain/delivery.js";
import { errorKinds, problemOf, type ErrorKind } from "../domain/errors.js";
import type { Receipt } from "../domain/receipt.js";
import { printable } from "../domain/text.js";
import type { GlobalOptions } from "./options.js";

export const exitStatuses = {
  unexpected: 1,
  usage: 2,
  refused: 3,
  timeout: 4,
  outage: 5,
  held: 6,
} as const satisfies Record<ErrorKind, number>;

/** What a shell gives a process that Ctrl-C has ended. */
export const interrupted = 130;

export function exitStatusOf({ state, error }: Pick<Receipt, "state" | "error">): number {
  return isSuccess(state) || !error ? 0 : exitStatuses[errorKinds[error.code]];
}

/** Gives the exit status. */
export function reportError(error: unknown, { json, debug }: Partial<GlobalOptions>): number {
  const problem = problemOf(error);
  if (json) console.log(JSON.stringify({ error: problem }));
  console.error(debug ? error : problem.message.split("\n").map(printable).join("\n"));
  return exitStatuses[errorKinds[problem.code]];
}
