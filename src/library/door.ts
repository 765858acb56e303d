import { LadingError } from "../domain/errors.js";
import type { FollowOptions } from "../domain/requests.js";
import { checkArguments, type Call } from "./arguments.js";
import type { Lading } from "./lading.js";

export type PromisingCalls = Omit<Lading, "rejects" | "close">;

/** Lets in the calls that are well formed, until the connection is closed. */
export class Door {
  private readonly closing = new AbortController();

  admit(call: Call, given: unknown[]): void {
    this.closing.signal.throwIfAborted();
    checkArguments(call, given);
  }

  guarding(calls: PromisingCalls): PromisingCalls {
    const guarded = Object.entries(calls).map(([call, run]: [string, (...given: never[]) => Promise<unknown>]) => [
      call,
      async (...given: never[]) => {
        this.admit(call as Call, given);
        return run(...given).catch((error: unknown) => {
          // Whatever a call meets once its connections are gone, the cause is the close.
          this.closing.signal.throwIfAborted();
          throw error;
        });
      },
    ]);
    return Object.fromEntries(guarded) as PromisingCalls;
  }

  untilClosed({ signal, ...options }: FollowOptions = {}): FollowOptions {
    return { ...options, signal: AbortSignal.any([this.closing.signal, ...(signal ? [signal] : [])]) };
  }

  close(): void {
    this.closing.abort(new LadingError("usage", "This connection to Lading has been closed."));
  }
}
