import { setTimeout } from "node:timers/promises";
import { problemOf } from "../domain/errors.js";
import type { Log } from "../domain/log.js";

/** Ends early, without an error, when the signal aborts. */
export async function pause(milliseconds: number, signal: AbortSignal): Promise<void> {
  await setTimeout(milliseconds, undefined, { signal }).catch(() => {});
}

/** For work that is repeated for ever: a failure is logged when it begins or changes, and never ends the loop. */
export function persistently(log: Log, fields: Record<string, unknown>): (work: () => Promise<void>) => Promise<void> {
  let lastMessage: string | undefined;
  return async (work) => {
    try {
      await work();
      if (lastMessage !== undefined) log.info(fields, "It works again.");
      lastMessage = undefined;
    } catch (error) {
      const { code, message } = problemOf(error);
      if (message !== lastMessage) log.error({ ...fields, code }, message);
      lastMessage = message;
    }
  };
}
