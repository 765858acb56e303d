import { LadingError } from "../domain/errors.js";
import type { FollowOptions } from "../domain/requests.js";
import { checkArguments, type Call } from "./arguments.js";
import type { Lading } from "./lading.js";

export type PromisingCalls = Omit<Lading, "rejects" | "close">;

/** Lets in the calls that are well formed, until the connection is closed. */
export class Door {
  private readonly closing = new AbortController();
  private readonly underWay = new Set<Promise<unknown>>();

  admit(call: Call, given: unknown[]): void {
    this.closing.signal.throwIfAborted();
    checkArguments(call, given);
  }

  guarding(calls: PromisingCalls): PromisingCalls {
    const guarded = Object.entries(calls).map(([call, run]: [string, (...given: never[]) => Promise<unknown>]) => [
      call,
      async (...given: never[]) => {
        this.admit(call as Call, given);
        return this.keepingTrack(run(...given));
      },
    ]);
    return Object.fromEntries(guarded) as PromisingCalls;
  }

  untilClosed({ signal, ...options }: FollowOptions = {}): FollowOptions {
    return { ...options, signal: AbortSignal.any([this.closing.signal, ...(signal ? [signal] : [])]) };
  }

  /** Ends the calls that follow something, and waits for the others. */
  async close(): Promise<void> {
    this.closing.abort(new LadingError("usage", "This connection to Lading has been closed."));
    await Promise.allSettled(this.underWay);
  }

  private async keepingTrack(call: Promise<unknown>): Promise<unknown> {
    this.underWay.add(call);
    try {
      return await call;
    } catch (error) {
      // A timer that is aborted wraps the reason in an error of its own.
      if ((error as Error).name === "AbortError") this.closing.signal.throwIfAborted();
      throw error;
    } finally {
      this.underWay.delete(call);
    }
  }
}
