import { pathInSource, pickupDirectory } from "./path-values.js";
import { section, type Report } from "./shapes.js";
import { count, dateOrTime, duration, flag, linearRegex, names, schedule, size, text, timeZone } from "./values.js";

const maxStableFor = 300_000;

/** Reports each of `keys` that is set beside an earlier one. */
function atMostOne<Values>(values: Values, keys: (keyof Values & string)[], report: Report): void {
  const [first, ...others] = keys.filter((key) => values[key] !== undefined);
  for (const other of others) report([other], `Set ${first} or ${other}, not both.`);
}

const modified = section(
  {
    from: dateOrTime.optional().describe("The earliest date or time."),
    to: dateOrTime.optional().describe("The latest date or time."),
    on: dateOrTime.optional().describe("One date."),
    daysBeforeToday: count(0).optional().describe("Any date from this many days ago to today."),
  },
  (values, report) => {
    atMostOne(values, ["daysBeforeToday", "on", "from"], report);
    atMostOne(values, ["daysBeforeToday", "on", "to"], report);
    const [from, to] = [values.from, values.to].map((time) => (typeof time === "string" ? time.slice(0, 10) : ""));
    if (from && to && from > to) report(["to"], "This is before from, so no file could match.");
  },
);

const sizeRange = section(
  {
    atLeast: size(0).optional().describe("The smallest size."),
    atMost: size(0).optional().describe("The largest size."),
    exactly: size(0).optional().describe("The only size."),
  },
  (values, report) => {
    atMostOne(values, ["exactly", "atLeast"], report);
    atMostOne(values, ["exactly", "atMost"], report);
    const { atLeast = 0, atMost = Infinity } = values;
    if (atLeast > atMost) report(["atMost"], "This is less than atLeast, so no file could match.");
  },
);

export const pickupDefinition = section(
  {
    source: text.describe("The source that holds the files."),
    feed: text.describe("The feed that reads them."),
    directory: pickupDirectory
      .prefault(".")
      .describe("Where to look in the source. It may hold ${system.date} and ${param.NAME}."),
    subfolders: flag.prefault(false).describe("Whether to look in the directory's subfolders too."),
    pattern: text.optional().describe("Wildcards * and ? for the file's name."),
    regex: linearRegex.optional().describe("A regular expression, in RE2 syntax, for the file's name."),
    files: names.optional().describe("The files to take. A missing one fails the run."),
    fileList: pathInSource.optional().describe("A file in the source that lists the files to take."),
    modified: modified.optional().describe("Takes only files last modified at these times."),
    timeZone: timeZone.prefault("UTC").describe("The time zone of the pickup's dates."),
    size: sizeRange.optional().describe("Takes only files of these sizes."),
    skipDuplicates: flag.prefault(true).describe("Whether to skip a file with the name and time of one already taken."),
    stableFor: duration(0, maxStableFor).prefault("10s").describe("A file that changes within this time is skipped."),
    batchSize: count(1).prefault(5).describe("How many files are read at once."),
    schedule: schedule.optional().describe("When to run, as a cron schedule. Unset, only lading pickup runs it."),
  },
  (values, report) => atMostOne(values, ["pattern", "regex", "files", "fileList"], report),
);
