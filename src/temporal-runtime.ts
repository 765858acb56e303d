import { DefaultLogger, makeTelemetryFilterString, Runtime } from "@temporalio/worker";
import type { Log } from "./domain/log.js";

/** Lading logs these itself, with the delivery's ID. */
const alreadyLogged = /^(Activity|Workflow) failed$/;

/** Sends the SDK's warnings to our log, and leaves process signals to the caller. */
export function installTemporalRuntime(log: Log): void {
  Runtime.install({
    shutdownSignals: [],
    logger: new DefaultLogger("WARN", ({ level, message, meta }) => {
      if (alreadyLogged.test(message)) return;
      const { workflowId, failure } = (meta ?? {}) as Record<string, unknown>;
      log[level === "ERROR" ? "error" : "warn"]({ from: "temporal", workflowId, failure }, message);
    }),
    telemetryOptions: { logging: { filter: makeTelemetryFilterString({ core: "WARN", other: "ERROR" }), forward: {} } },
  });
}
