import type { Log } from "../../domain/log.js";
import { printable } from "../../domain/text.js";

export function logTo(write: (line: string) => void): Log {
  const say = (_fields: unknown, message: string): void => write(printable(message));
  return { info: say, warn: say, error: say };
}

/** For commands that a person waits for: messages alone, on standard error. */
export const plainLog = logTo(console.error);
