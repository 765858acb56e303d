import { isRestError } from "@azure/core-rest-pipeline";
import { codeOf } from "../failures.js";
import { type Failure, failureOfStatus } from "../objects/requests.js";

/** Another try can help with these, whatever their status says. A rival writer's commit discards our blocks. */
const passing = ["InvalidBlockList", "PendingCopyOperation", "ContainerBeingDeleted"];

export function failureOf(error: unknown): Failure {
  const name = error instanceof Error ? error.name : "Error";
  if (/Credential|Authentication/.test(name)) return { kind: "denied", reason: "no Azure credential could sign in" };
  if (!isRestError(error) || error.statusCode === undefined) return { kind: "outage", reason: codeOf(error) ?? name };

  // The answer to a HEAD has no body, so the code is taken from its header.
  const code = error.response?.headers.get("x-ms-error-code") ?? error.code;
  if (code === "ContainerNotFound") return { kind: "outage", reason: "there is no such container" };
  const failure = failureOfStatus(error.statusCode, code);
  if (code === "BlobAlreadyExists" || code === "PathAlreadyExists") return { ...failure, kind: "unmet" };
  return code && passing.includes(code) ? { ...failure, kind: "outage" } : failure;
}
