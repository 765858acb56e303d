import { monitored } from "../../monitoring/server.js";
import { runListener } from "../../triggers/listener.js";
import type { ServiceCommandOptions } from "../options.js";
import { serviceLog } from "../output/service-log.js";
import { stopSignal, withServices } from "../session.js";

export default function listen(options: ServiceCommandOptions): Promise<void> {
  const signal = stopSignal();
  return withServices(options, (services) => monitored(services, options.health, () => runListener(services, signal)), {
    log: serviceLog(options),
  });
}
