import { readFile } from "node:fs/promises";
import type { Services } from "../../client/services.js";
import { loadSettings } from "../../config/index.js";
import type { StackAddresses } from "../../dev/stack-file.js";
import { startStack } from "../../dev/stack.js";
import { LadingError, problemOf } from "../../domain/errors.js";
import { serverErrorOf } from "../../postgres/errors.js";
import { makeFolder } from "../../storage/index.js";
import { runListener } from "../../triggers/listener.js";
import { runWorker, workerConnections } from "../../worker.js";
import type { GlobalOptions } from "../options.js";
import { serviceLog } from "../output/service-log.js";
import { stopSignal, withServices } from "../session.js";

interface DevOptions extends GlobalOptions {
  sql?: string;
}

async function runSqlFile({ db }: Services, file: string): Promise<void> {
  const statements = await readFile(file).catch(() => {
    throw new LadingError("usage", `${file} cannot be read.`);
  });
  await db.run(new TextDecoder().decode(statements)).catch((error: unknown) => {
    throw new LadingError("usage", `${file} failed: ${(serverErrorOf(error) ?? problemOf(error)).message}`);
  });
}

function printAddresses({ databaseUrl, temporalAddress, uiUrl }: StackAddresses, { json }: GlobalOptions): void {
  if (json) return console.log(JSON.stringify({ databaseUrl, temporalAddress, uiUrl }));
  const masked = Object.assign(new URL(databaseUrl), { password: "***" });
  console.log(`Web UI    ${uiUrl}
Temporal  ${temporalAddress}
Postgres  ${masked.href} (in full in .lading/stack.json)
Commands in this folder use this stack. Ctrl-C stops everything.`);
}

export default async function dev(options: DevOptions): Promise<void> {
  for (const { location } of (await loadSettings(options.config)).sources.values()) {
    if (location.kind === "folder") await makeFolder(location.path);
  }
  const log = serviceLog(options, true);
  const failed = new AbortController();
  const signal = AbortSignal.any([stopSignal(), failed.signal]);

  const serve = async (services: Services): Promise<void> => {
    if (options.sql) await runSqlFile(services, options.sql);
    const parts = [runWorker(services, signal, () => printAddresses(stack, options)), runListener(services, signal)];
    await Promise.allSettled(parts.map((part) => part.finally(() => failed.abort())));
    await Promise.all(parts);
  };
  const stack = await startStack(".");
  try {
    await withServices(options, serve, { log, connections: workerConnections, addresses: stack });
  } finally {
    await stack.stop();
  }
}
