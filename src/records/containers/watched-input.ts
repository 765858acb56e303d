import { LadingError } from "../../domain/errors.js";

/**
 * Remembers why the input of a library failed. Libraries reword such an error, and an outage, which is worth another
 * try, would then pass for a damaged file, which is not.
 */
export class WatchedInput {
  private failure: unknown;

  /** A plain iterator has no `throw`, by which a destroyed stream would hand back the library's own error. */
  watch(bytes: AsyncIterable<Buffer>): AsyncIterableIterator<Buffer> {
    const parts = bytes[Symbol.asyncIterator]();
    return {
      next: () =>
        parts.next().catch((error: unknown) => {
          this.failure = error;
          throw error;
        }),
      return: async () => (await parts.return?.()) ?? { done: true, value: undefined },
      [Symbol.asyncIterator]() {
        return this;
      },
    };
  }

  /** What to throw when the library has thrown `error`: `verdict` only if the bytes themselves are at fault. */
  explain(error: unknown, verdict: LadingError): unknown {
    return this.failure ?? (error instanceof LadingError ? error : verdict);
  }
}
