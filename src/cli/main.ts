#!/usr/bin/env node
import { CommanderError } from "commander";
import { exitStatuses, reportError } from "./exit.js";
import { program } from "./program.js";

// `lading rejects ID | head` closes the pipe early, which is no error.
process.stdout.on("error", (error: NodeJS.ErrnoException) => process.exit(error.code === "EPIPE" ? 0 : 1));

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : exitStatuses.usage;
  else process.exitCode = reportError(error, program.opts());
}
