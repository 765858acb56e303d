import { accessDenied, codeOf, ignoring, unreachable } from "../failures.js";

const refusals: Record<string, string> = {
  EACCES: "permission denied",
  EPERM: "the operation is not permitted",
  EROFS: "the file system is read-only",
  EISDIR: "a folder has that name",
  ENOTDIR: "a file has the name of one of its folders",
  EEXIST: "a file has the name of one of its folders",
  ENAMETOOLONG: "the name is too long",
};

export const ignoreMissing = ignoring("ENOENT", "ENOTDIR", "ELOOP", "ENAMETOOLONG");

/** Any other failure of a system call, such as a full disk or a stale mount, may pass, and so is an outage. */
export function translate(error: unknown, place: string): unknown {
  const code = codeOf(error);
  if (!code || !(error instanceof Error && "syscall" in error)) return error;
  const refusal = refusals[code];
  // A move's fault may lie where the file is going.
  if (error.syscall === "mkdir") place = (error as NodeJS.ErrnoException).path ?? place;
  return refusal ? accessDenied(place, refusal, "Check the path and its permissions.") : unreachable(place, code);
}
