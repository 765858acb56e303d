import { accessDenied, codeOf, ignoring, unreachable } from "../failures.js";

/** The status codes of SFTP version 3. */
export const status = { endOfFile: "1", noSuchFile: "2", denied: "3", failure: "4", badMessage: "5", unsupported: "8" };

const refusals: Record<string, string> = {
  [status.denied]: "permission denied",
  [status.badMessage]: "the server does not accept the name",
  [status.unsupported]: "the server does not support the operation",
};

/** A request that failed. It has a code if the server answered, and none if the connection was lost. */
export class SftpFailure extends Error {
  constructor(
    reason: string,
    readonly code?: string,
  ) {
    super(reason);
  }

  static of(error: Error): SftpFailure {
    const code = codeOf(error);
    return new SftpFailure(code ? `the server answered "${error.message}"` : "the connection was lost", code);
  }
}

/** OpenSSH answers "bad message" for a name that is too long to exist. */
export const ignoreMissing = ignoring(status.noSuchFile, status.badMessage);

/** A bare "failure" is all that SFTP says of a full disk, so it counts as an outage. */
export function translate(error: unknown, place: string): unknown {
  if (!(error instanceof SftpFailure)) return error;
  const refusal = refusals[error.code ?? ""];
  return refusal ? accessDenied(place, refusal) : unreachable(place, error.message);
}
