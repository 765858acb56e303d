import { monitored } from "../../monitoring/server.js";
import { runWorker, workerConnections } from "../../worker.js";
import type { ServiceCommandOptions } from "../options.js";
import { serviceLog } from "../output/service-log.js";
import { stopSignal, withServices } from "../session.js";

export default function worker(options: ServiceCommandOptions): Promise<void> {
  const log = serviceLog(options);
  const signal = stopSignal();
  return withServices(options, (services) => monitored(services, options.health, () => runWorker(services, signal)), {
    log,
    connections: workerConnections,
  });
}
