import { CronExpressionParser } from "cron-parser";
import type { Expectation } from "../domain/expectation.js";

/** Given a day of the month and a day of the week, cron runs on either, and Temporal only where both meet. */
export function cronForTemporal(schedule: string): string[] {
  const fields = schedule.split(/ +/);
  const dayFields = [2, 4];
  const namesBoth = dayFields.every((at) => /^[^*?]|\//.test(fields[at] ?? "*"));
  return namesBoth ? dayFields.map((at) => fields.with(at, "*").join(" ")) : [schedule];
}

/** A delivery counts for the next time that one is due from the moment that the last one would have been overdue. */
export function periodStart({ schedule, timeZone, within }: Expectation, dueAt: Date): Date {
  const lastDue = CronExpressionParser.parse(schedule, { currentDate: dueAt, tz: timeZone }).prev().getTime();
  return new Date(Math.min(lastDue + within, dueAt.getTime()));
}
