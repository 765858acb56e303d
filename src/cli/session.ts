import { openServices, type Services } from "../client/services.js";
import { currentSettings } from "../config/current-settings.js";
import type { Addresses } from "../config/environment.js";
import { addressesNear } from "../dev/addresses.js";
import type { Log } from "../domain/log.js";
import { exitStatuses } from "./exit.js";
import type { GlobalOptions } from "./options.js";
import { plainLog } from "./output/plain-log.js";

interface SessionOptions {
  log?: Log;
  connections?: number;
  addresses?: Addresses;
}

/** Opens the services for the length of one command. */
export async function withServices<Result>(
  options: GlobalOptions,
  work: (services: Services) => Promise<Result>,
  { log = plainLog, connections = 4, addresses = addressesNear(options.config) }: SessionOptions = {},
): Promise<Result> {
  const settings = await currentSettings(options.config, log);
  const services = await openServices({ ...addresses, settings, log, connections });
  try {
    return await work(services);
  } finally {
    await services.close();
  }
}

/** A worker cannot finish its shutdown while Temporal is away. Nothing is lost if it simply exits. */
const longestStop = 30_000;

/** Aborts on Ctrl-C or SIGTERM. A second one ends the process at once. */
export function stopSignal(): AbortSignal {
  const stop = new AbortController();
  const names = ["SIGINT", "SIGTERM"] as const;
  const abort = (): void => {
    for (const name of names) process.off(name, abort);
    stop.abort();
    setTimeout(() => process.exit(exitStatuses.outage), longestStop).unref();
  };
  for (const name of names) process.on(name, abort);
  return stop.signal;
}
