import { LadingError } from "../domain/errors.js";

// None of these keeps the driver's error as its cause: that holds the request, and so the credentials.

export function unreachable(place: string, reason: string): LadingError {
  return new LadingError(
    "unreachable",
    `Cannot reach ${place}: ${reason}.`,
    "Check that it is there and that its url is right.",
  );
}

export function accessDenied(
  place: string,
  reason: string,
  nextStep = "Check the credentials and what they permit.",
): LadingError {
  return new LadingError("access-denied", `Access to ${place} was refused: ${reason}.`, nextStep);
}

export function fileChanged(path: string): LadingError {
  return new LadingError(
    "file-changed",
    `${path} was changed or removed while it was being read.`,
    "Replay the delivery once the sender has finished.",
  );
}

/** The `code` that Node and the drivers put on their errors. */
export function codeOf(error: unknown): string | undefined {
  const code = error instanceof Error && "code" in error ? error.code : undefined;
  return typeof code === "string" || typeof code === "number" ? String(code) : undefined;
}

/** A rejection handler that turns the errors with these codes into undefined. */
export function ignoring(...codes: string[]): (error: unknown) => undefined {
  return (error) => {
    if (!codes.includes(codeOf(error) ?? "")) throw error;
  };
}

/** How long a server may keep silent, in ms, before that counts as an outage. */
export const patience = 30_000;
