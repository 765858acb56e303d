import { DefaultLogger, makeTelemetryFilterString, Runtime } from "@temporalio/worker";
import type { Log } from "./domain/log.js";

/** Lading logs failures itself, with the delivery's ID. The chunk queue has no workflows by design. */
const noise = /^(Activity|Workflow) failed$|^No workflows registered/;

/** Sends the SDK's warnings to our log, and leaves process signals to the caller. */
export function installTemporalRuntime(log: Log): void {
  Runtime.install({
    shutdownSignals: [],
    logger: new DefaultLogger("WARN", ({ level, message, meta }) => {
      if (noise.test(message)) return;
      const { workflowId, failure } = (meta ?? {}) as Record<string, unknown>;
      log[level === "ERROR" ? "error" : "warn"]({ from: "temporal", workflowId, failure }, message);
    }),
    telemetryOptions: { logging: { filter: makeTelemetryFilterString({ core: "WARN", other: "ERROR" }), forward: {} } },
  });
}
