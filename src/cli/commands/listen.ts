import { runListener } from "../../triggers/listener.js";
import type { GlobalOptions } from "../options.js";
import { serviceLog } from "../output/service-log.js";
import { stopSignal, withServices } from "../session.js";

export default function listen(options: GlobalOptions): Promise<void> {
  const signal = stopSignal();
  return withServices(options, (services) => runListener(services, signal), { log: serviceLog(options) });
}
