import { DateTime } from "luxon";
import { LadingError } from "../domain/errors.js";
import type { PickupRun } from "../domain/pickup-run.js";
import type { Pickup } from "../domain/settings.js";

/** The date that a run is about, in the pickup's time zone. */
export function dateOfRun({ timeZone }: Pickup, run: Pick<PickupRun, "date" | "scheduledAt">): DateTime {
  const text = run.date ?? run.scheduledAt;
  const date = DateTime.fromISO(text.replace(" ", "T"), { zone: timeZone, locale: "en-US" });
  if (date.isValid && /^\d{4}-\d\d-\d\d/.test(text)) return date;
  throw new LadingError("usage", `${text} is no ISO date or time.`, "Write it like 2027-01-15 or 2027-01-15T02:00.");
}

/** The first and the last millisecond that `modified` allows. Days are the calendar's, so of 23 to 25 hours. */
export function modifiedBetween({ modified = {}, timeZone }: Pickup, today: DateTime): [first: number, last: number] {
  const wholeDays = (first: DateTime, last: DateTime): [number, number] => [
    first.startOf("day").toMillis(),
    last.endOf("day").toMillis(),
  ];
  const read = (text: string): DateTime => DateTime.fromISO(text, { zone: timeZone });
  const { from, to, on, daysBeforeToday } = modified;
  if (daysBeforeToday !== undefined) return wholeDays(today.minus({ days: daysBeforeToday }), today);
  if (on !== undefined) return wholeDays(read(on), read(on));

  const lastOf = (text: string): DateTime => (text.includes("T") ? read(text) : read(text).endOf("day"));
  return [from ? read(from).toMillis() : -Infinity, to ? lastOf(to).toMillis() : Infinity];
}
