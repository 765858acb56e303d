/** What a failure means to the caller. Only an outage is worth another try. */
export type ErrorKind = "unexpected" | "usage" | "refused" | "timeout" | "outage" | "held";

export const errorKinds = {
  unexpected: "unexpected",
  usage: "usage",
  settings: "usage",
  "table-unfit": "usage",
  "access-denied": "usage",

  "manifest-invalid": "refused",
  "unknown-process-type": "refused",
  "unsafe-path": "refused",
  "limit-exceeded": "refused",
  "size-mismatch": "refused",
  "checksum-mismatch": "refused",
  "count-mismatch": "refused",
  "file-missing": "refused",
  "file-changed": "refused",
  "file-unreadable": "refused",
  "wrong-encoding": "refused",
  "fields-mismatch": "refused",
  "decryption-failed": "refused",
  "too-many-rejects": "refused",
  "table-refused": "refused",
  "piece-invalid": "refused",
  "pieces-conflict": "refused",
  "name-taken": "refused",
  "workflow-lost": "refused",
  cancelled: "refused",

  "not-ready": "timeout",
  overdue: "timeout",
  "transfer-expired": "timeout",

  unreachable: "outage",

  held: "held",
} as const satisfies Record<string, ErrorKind>;

export type ErrorCode = keyof typeof errorKinds;

/** A failure as receipts, workflow histories and notifications carry it. */
export interface Problem {
  code: ErrorCode;
  message: string;
}

/**
 * The one error type. Its message travels to Temporal, logs and notifications, so it never holds a record's value or a
 * secret. The message of any other error is assumed to, and stays behind.
 */
export class LadingError extends Error implements Problem {
  override readonly name = "LadingError";

  /**
   * @param finding The place, what was expected and what was found, as whole sentences.
   * @param nextStep What to do about it.
   */
  constructor(
    readonly code: ErrorCode,
    finding: string,
    nextStep?: string,
    options?: ErrorOptions,
  ) {
    super(nextStep ? `${finding} ${nextStep}` : finding, options);
  }
}

export function hasCode(error: unknown, code: ErrorCode): error is LadingError {
  return error instanceof LadingError && error.code === code;
}

/** What may be said about any error. Of a foreign one, that is its kind and the place in the code, never its message. */
export function problemOf(error: unknown): Problem {
  if (error instanceof LadingError) return { code: error.code, message: error.message };
  const { name = "error", message = "", stack = "" } = error instanceof Error ? error : {};
  const place = /^\s+at (.*)$/m.exec(stack.slice(stack.indexOf(message) + message.length))?.[1] ?? "an unknown place";
  return { code: "unexpected", message: `Unexpected ${name} at ${place}. Please report it.` };
}
