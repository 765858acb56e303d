import {
  DefaultLogger,
  makeTelemetryFilterString,
  NativeConnection,
  Runtime,
  type NativeConnectionOptions,
  type RuntimeOptions,
} from "@temporalio/worker";
import type { Log } from "./domain/log.js";

/** Lading logs failures itself, with the delivery's ID. The chunk queue has no workflows by design. */
const noise = /^(Activity|Workflow) failed$|^No workflows registered/;

/** Sends the SDK's warnings to our log, and leaves process signals to the caller. */
function runtimeOptions(log: Log): RuntimeOptions {
  return {
    shutdownSignals: [],
    logger: new DefaultLogger("WARN", ({ level, message, meta }) => {
      if (noise.test(message)) return;
      const { workflowId, failure } = (meta ?? {}) as Record<string, unknown>;
      log[level === "ERROR" ? "error" : "warn"]({ from: "temporal", workflowId, failure }, message);
    }),
    telemetryOptions: { logging: { filter: makeTelemetryFilterString({ core: "WARN", other: "ERROR" }), forward: {} } },
  };
}

/** The runtime keeps the process alive until its last connection is closed, so it is installed only with the first. */
export async function connectForWorker(options: NativeConnectionOptions, log: Log): Promise<NativeConnection> {
  try {
    Runtime.install(runtimeOptions(log));
  } catch (error) {
    // A process has one runtime. If the application or an earlier worker has set it up, that one stays.
    if ((error as Error).name !== "IllegalStateError") throw error;
  }
  return NativeConnection.connect(options);
}
