import { LadingError } from "../../domain/errors.js";

export function damaged(name: string, finding = "is truncated or damaged, or is not a Parquet file"): LadingError {
  return new LadingError("file-unreadable", `${name} ${finding}.`, "Ask the sender to send it again.");
}

/** Decoders meet bad bytes with any error at all, and its message may quote them. */
export function decoding<Result>(name: string, decode: () => Result): Result {
  try {
    return decode();
  } catch (error) {
    throw error instanceof LadingError ? error : damaged(name);
  }
}
