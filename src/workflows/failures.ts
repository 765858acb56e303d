import { ActivityFailure, ApplicationFailure, isCancellation, ServerFailure } from "@temporalio/workflow";
import { errorKinds, type ErrorCode, type Problem } from "../domain/errors.js";

/** Rethrows a mistake in workflow code, so that it fails the workflow task and a mended release can go on. */
export function problemIn(error: unknown): Problem {
  if (isCancellation(error)) return { code: "cancelled", message: "Its workflow was cancelled." };
  if (!(error instanceof ActivityFailure)) throw error;
  const { cause } = error;
  const isOurs = cause instanceof ApplicationFailure && cause.type && cause.type in errorKinds;
  return { code: isOurs ? (cause.type as ErrorCode) : "unexpected", message: cause?.message ?? error.message };
}

/** A reset fails the activities that were running at its point. That says nothing about the delivery. */
export function isFromReset(error: unknown): boolean {
  const cause = error instanceof ActivityFailure ? error.cause : undefined;
  return cause instanceof ServerFailure || (cause instanceof ApplicationFailure && cause.type === "ResetWorkflow");
}

/** Makes the workflow show as Failed, with the reason. */
export function failureOf({ code, message }: Problem): ApplicationFailure {
  const failure = ApplicationFailure.nonRetryable(message, code);
  failure.stack = "";
  return failure;
}
