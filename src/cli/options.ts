import { LadingError } from "../domain/errors.js";
import { parseDuration } from "../domain/units.js";
import type { ListenAddress } from "../monitoring/server.js";

export interface GlobalOptions {
  config: string;
  json?: boolean;
  debug?: boolean;
}

export interface ServiceCommandOptions extends GlobalOptions {
  health?: ListenAddress;
}

/** `9464`, `0.0.0.0:9464` or `[::]:9464`. Port 0 takes any that is free. */
export function listenArgument(text: string): ListenAddress {
  const [, ipv6, name, port] = /^(?:\[(.+)\]:|([^:]+):)?(\d+)$/.exec(text) ?? [];
  if (port === undefined || Number(port) > 65_535) {
    throw new LadingError("usage", `${text} is no port.`, "Write it like 9464 or 0.0.0.0:9464.");
  }
  return { host: ipv6 ?? name ?? "127.0.0.1", port: Number(port) };
}

export function durationArgument(text: string): number {
  const duration = parseDuration(text);
  if (duration === undefined)
    throw new LadingError("usage", `${text} is no duration.`, "Write it like 90s, 30m or 2h.");
  return duration;
}

/** An ISO date or time, in UTC unless it has an offset. */
export function timeArgument(text: string): Date {
  const [, day, clock = "00:00", offset = "Z"] =
    /^(\d{4}-\d\d-\d\d)(?:[T ]([\d:.]+)(Z|[+-]\d\d:\d\d)?)?$/.exec(text) ?? [];
  const time = new Date(`${day}T${clock}${offset}`);
  // Date would take 30 February for a day in March.
  if (Number.isNaN(time.getTime()) || new Date(day!).toISOString().slice(0, 10) !== day) {
    throw new LadingError(
      "usage",
      `${text} is no ISO date or time.`,
      "Write it like 2027-01-15 or 2027-01-15T02:00:00Z.",
    );
  }
  return time;
}

/** A time, or a duration that is counted back from now. */
export function sinceArgument(text: string): Date {
  const ago = parseDuration(text);
  return ago === undefined ? timeArgument(text) : new Date(Date.now() - ago);
}

export function countArgument(text: string): number {
  if (!/^[1-9]\d{0,14}$/.test(text)) throw new LadingError("usage", `${text} is no whole number above zero.`);
  return Number(text);
}

export function paramArgument(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value = ""] = /^([\w-]+)=(.*)$/s.exec(text) ?? [];
  if (!name) throw new LadingError("usage", `${text} is no parameter.`, "Write it like --param region=north.");
  return { ...earlier, [name]: value };
}
