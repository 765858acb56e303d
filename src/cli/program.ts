import { createRequire } from "node:module";
import { Command, Option } from "commander";
import { recordSeparators } from "../domain/feed.js";
import {
  countArgument,
  durationArgument,
  listenArgument,
  paramArgument,
  sinceArgument,
  timeArgument,
} from "./options.js";

const { version } = createRequire(import.meta.url)("../../package.json") as { version: string };

/** A command takes its options and then its arguments, and may give an exit status. */
interface CommandModule {
  default: (options: never, ...commandArguments: never[]) => Promise<number | void> | number | void;
}

export const program = new Command("lading")
  .description("Loads batch files into Postgres. Every record is accounted for, or nothing changes.")
  .version(version)
  .option("-c, --config <file>", "the settings", "lading.yaml")
  .option("--json", "print results, and logs, as JSON")
  .option("--debug", "print the stack of an error")
  .configureHelp({ showGlobalOptions: true })
  .exitOverride();

/** A command's code is loaded only when it runs, which keeps `--help` quick. */
function command(usage: string, description: string, load: () => Promise<CommandModule>): Command {
  const declared = program.command(usage).description(description);
  return declared.action(async () => {
    const run = (await load()).default;
    process.exitCode = (await run(declared.optsWithGlobals<never>(), ...(declared.processedArgs as never[]))) ?? 0;
  });
}

function takingFiles(declared: Command): Command {
  return declared
    .argument("<files...>", "a manifest, or with --feed the data files themselves")
    .option("--feed <name>", "load data files that have no manifest under this feed")
    .option("--source <name>", "take the paths as relative to this source");
}

function takingPieceProperties(declared: Command): Command {
  return declared
    .option("--transfer-id <id>", "TransferId")
    .option("--source-name <name>", "SourceName, the original file's name")
    .option("--start-time <time>", "StartTime, as an ISO time or milliseconds since the epoch")
    .option("--encoding <name>", "SourceEncoding")
    .option("--mode <mode>", "TargetMode: Replace or Append")
    .option("--expiration <count>", "TargetExpiration")
    .option("--expiration-type <unit>", "TargetExpirationType: Years, Months, Days, Hours, Minutes or Seconds");
}

const detach = ["--detach", "start it, and do not follow it"] as const;
const health = [
  "--health <[host:]port>",
  "serve /health and /metrics, on loopback unless a host is given",
  listenArgument,
] as const;

program.commandsGroup("Setting up:");
command("init", "write a starting lading.yaml", () => import("./commands/init.js"))
  .option("--table <name>", "describe this table, or with --from give the proposed one this name")
  .option("--from <file>", "also print a CREATE TABLE that fits this data file")
  .option("--encoding <name>", "the encoding of the data files, if it is not UTF-8");
command("doctor", "check every connection, table and permission", () => import("./commands/doctor.js"));

program.commandsGroup("Services:");
command("dev", "run Postgres, Temporal, a worker and the listener locally", () => import("./commands/dev.js")).option(
  "--sql <file>",
  "run this SQL at each start, to create your tables",
);
command("worker", "run workflows and activities", () => import("./commands/worker.js")).option(...health);
command("listen", "start a workflow for each manifest that arrives", () => import("./commands/listen.js")).option(
  ...health,
);

program.commandsGroup("Deliveries:");
takingFiles(command("run", "start one delivery and follow it", () => import("./commands/run.js")))
  .option("--start <time>", "the date that the data is about, for the names of its copies", timeArgument)
  .option(...detach);
takingFiles(command("check", "show what a delivery would do, and change nothing", () => import("./commands/check.js")));
command("pickup <name>", "run a pickup now and follow its delivery", () => import("./commands/pickup.js"))
  .option("--param <name=value>", "a value for ${param.NAME} in its directory; may be repeated", paramArgument)
  .option("--date <date>", "run it for this date, in the pickup's time zone")
  .option("--detach", "wait until it has chosen its files, and do not follow their delivery");
command("status [id]", "show the receipts, or one in full", () => import("./commands/status.js"))
  .option("--wait", "follow the delivery until it ends or is held")
  .option("--limit <count>", "how many receipts to list", countArgument);
command("rejects <id>", "print a delivery's rejects as CSV", () => import("./commands/rejects.js"));
command(
  "replay [id]",
  "make another attempt at a failed delivery, copy or transfer",
  () => import("./commands/replay.js"),
)
  .option("--failed", "replay every failed delivery, oldest first")
  .option("--since <time>", "only those noticed since this time, or this long ago", sinceArgument)
  .option("--feed <name>", "only those of this feed")
  .option(...detach);
command("approve <id>", "publish a held delivery", () => import("./commands/approve.js")).option(...detach);
command("cancel <id>", "end a delivery that is not published yet, or a transfer", () => import("./commands/cancel.js"));
command("extend <id>", "give a waiting delivery more time", () => import("./commands/extend.js")).argument(
  "<duration>",
  "such as 2h",
  durationArgument,
);

program.commandsGroup("For senders:");
command("manifest <files...>", "write a manifest and tokens for data files", () => import("./commands/manifest.js"))
  .requiredOption("--process-type <name>", "the feed that is to load them")
  .option("--out <file>", "the manifest's path; the default is beside the files");
takingPieceProperties(command("split <file>", "cut a file into pieces", () => import("./commands/split.js")))
  .addOption(new Option("--by <unit>", "what --size counts").choices(["bytes", "records", "parts"]).default("bytes"))
  .requiredOption("--size <amount>", "the most bytes or records in a piece, or the number of parts")
  .requiredOption("--out <folder>", "where to write the pieces")
  .option("--header", "start every piece with the file's first record")
  .addOption(new Option("--record-separator <name>", "what ends a record").choices(recordSeparators).default("LF"))
  .option("--delimiter <character>", "what stands between fields, if it is none of , ; tab and |")
  .option("--piece-number <number>", "the first PieceNumber: 1 or 0")
  .option("--target-host <name>", "goes into the TransferId")
  .option("--target-name <name>", "goes into the TransferId");
takingPieceProperties(
  command("put <files...>", "hand in pieces; options overrule FILE.piece.json", () => import("./commands/put.js")),
)
  .option("--piece-number <number>", "PieceNumber")
  .option("--total-pieces <count>", "TotalPieces")
  .option("--transfer <name>", "which of the settings' transfers, if there are several")
  .option("--wait", "follow the transfer until it ends");

program.commandsGroup("Copies:");
command("name", "compute the traceable name of a copy", () => import("./commands/name.js"))
  .option("--subscription <id>", "the subscription ID")
  .option("--runtime <text>", "when the delivery was scheduled or arrived, as YYYY-MM-DD HH:MM:SS in UTC")
  .option("--payload <id>", "the payload ID")
  .option("--transaction <id>", "in place of those three: the transaction ID, or subscription:transaction")
  .requiredOption("--base <name>", "the source file's name")
  .requiredOption("--start <time>", "the date that the data is about", timeArgument);
command("trace <name>", "show the delivery, source file and chunk behind a copy", () => import("./commands/trace.js"));
