import type { Running } from "./lading.js";

/** Runs until the signal aborts, and says when it has got going. */
type Service = (signal: AbortSignal, onReady: () => void) => Promise<void>;

/** The workers and listeners of one connection. */
export class Background {
  private readonly closing = new AbortController();
  private readonly runs: Promise<void>[] = [];

  /** Fails if the service fails before it is ready. */
  async start(service: Service): Promise<Running> {
    const stopping = new AbortController();
    let onReady!: () => void;
    const ready = new Promise<void>((resolve) => (onReady = resolve));
    const run = service(AbortSignal.any([stopping.signal, this.closing.signal]), onReady);
    this.runs.push(run);
    await Promise.race([ready, run]);

    // The race has handled `run`. A later failure must not pass unnoticed, so it gets a promise of its own.
    const stopped = run.then(() => {});
    return {
      stopped,
      stop() {
        stopping.abort();
        return stopped;
      },
    };
  }

  async stopAll(): Promise<void> {
    this.closing.abort();
    await Promise.allSettled(this.runs);
  }
}
