import { problemOf, type ErrorCode } from "../domain/errors.js";

/** What `lading doctor` says of one thing that it has looked at. */
export interface Finding {
  subject: string;
  /** A `warning` stops no delivery for good. `skipped` follows from a failure that is listed before it. */
  verdict: "ok" | "warning" | "failed" | "skipped";
  /** Of a failure, it ends with how to mend it. */
  message: string;
  code?: ErrorCode;
}

/** A message alone says that all is well. */
export type Result = string | { warning: string } | { skipped: string };

/** Whatever a check throws becomes its finding, so that the other checks go on. */
export async function examine(subject: string, check: () => Promise<Result>): Promise<Finding> {
  try {
    const result = await check();
    if (typeof result === "string") return { subject, verdict: "ok", message: result };
    if ("warning" in result) return { subject, verdict: "warning", message: result.warning };
    return { subject, verdict: "skipped", message: result.skipped };
  } catch (error) {
    const { code, message } = problemOf(error);
    // Elsewhere, this command is the next step.
    return { subject, verdict: "failed", message: message.replace(" with: lading doctor", "."), code };
  }
}
