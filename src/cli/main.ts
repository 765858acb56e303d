#!/usr/bin/env node
import { CommanderError } from "commander";
import type { Problem } from "../domain/errors.js";
import { exitStatuses, reportError } from "./exit.js";
import { program } from "./program.js";

// `lading rejects ID | head` closes the pipe early, which is no error.
process.stdout.on("error", (error: NodeJS.ErrnoException) => process.exit(error.code === "EPIPE" ? 0 : 1));

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) {
    process.exitCode = reportError(error, program.opts());
  } else if (error.exitCode !== 0) {
    // Commander has printed the message, and may have stopped before it came to --json.
    const problem: Problem = { code: "usage", message: error.message.replace(/^error: /, "") };
    if (process.argv.includes("--json")) console.log(JSON.stringify({ error: problem }));
    process.exitCode = exitStatuses.usage;
  }
}
