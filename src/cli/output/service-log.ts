import { pino } from "pino";
import type { Log } from "../../domain/log.js";
import { printable } from "../../domain/text.js";
import type { GlobalOptions } from "../options.js";

const forPeople = {
  write(line: string): void {
    const { time, level, message } = JSON.parse(line) as Record<"time" | "level" | "message", string>;
    console.error(`${time.slice(11, 19)} ${level.padEnd(5)} ${printable(message)}`);
  },
};

/** For commands that keep running: JSON lines on standard error, or readable ones on a terminal. */
export function serviceLog({ json }: GlobalOptions, readable = process.stderr.isTTY && !json): Log {
  return pino(
    { messageKey: "message", timestamp: pino.stdTimeFunctions.isoTime, formatters: { level: (level) => ({ level }) } },
    readable ? forPeople : process.stderr,
  );
}
