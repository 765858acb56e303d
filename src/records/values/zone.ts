import { IANAZone } from "luxon";
import type { Converted } from "./rule.js";

const day = 86_400_000;

/** Asking Intl takes microseconds, so each day's offsets are remembered: those in force a day before and after it. */
const offsetsAround = new Map<string, number[]>();

function spelled(minutes: number): string {
  const seconds = Math.round(Math.abs(minutes) * 60);
  return (minutes < 0 ? "-" : "+") + new Date(seconds * 1000).toISOString().slice(11, 19);
}

/** The UTC offset that a zone's clocks have when they show an ISO time. */
export function offsetInZone(zoneName: string, time: string): Converted {
  if (zoneName === "UTC") return "Z";
  const wallClock = Date.parse(`${time}Z`);
  const zone = IANAZone.create(zoneName);
  const midnight = Math.floor(wallClock / day) * day;
  const key = `${zoneName} ${midnight}`;
  const around = offsetsAround.get(key) ?? [...new Set([zone.offset(midnight - day), zone.offset(midnight + 2 * day)])];
  offsetsAround.set(key, around);
  const fitting =
    around.length === 1 ? around : around.filter((offset) => zone.offset(wallClock - offset * 60_000) === offset);
  if (fitting.length === 1 && Number.isFinite(fitting[0])) return spelled(fitting[0]!);
  return {
    reason: `is a time that comes ${fitting.length > 1 ? "twice" : "never"} in the \`timeZone\` ${zoneName}, and needs an offset`,
  };
}
