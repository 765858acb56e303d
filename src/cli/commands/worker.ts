import { runWorker, workerConnections } from "../../worker.js";
import type { GlobalOptions } from "../options.js";
import { serviceLog } from "../output/service-log.js";
import { installTemporalRuntime } from "../output/temporal-log.js";
import { stopSignal, withServices } from "../session.js";

export default function worker(options: GlobalOptions): Promise<void> {
  const log = serviceLog(options);
  const signal = stopSignal();
  installTemporalRuntime(log);
  return withServices(options, (services) => runWorker(services, signal), { log, connections: workerConnections });
}
