import { hasCode } from "../domain/errors.js";
import type { Services } from "./services.js";
import { hasWorker, noWorkerOn } from "./workflows.js";

const checkOnTemporalEvery = 3_000;
/** How long to wait for Postgres to come back. */
const longestOutage = 60_000;

/** Receipts are in Postgres, so they can be read while Temporal is away. */
export async function unlessUnreachable(work: Promise<unknown>): Promise<void> {
  await work.catch((error: unknown) => {
    if (!hasCode(error, "unreachable")) throw error;
  });
}

/** Keeps whoever follows a delivery or a transfer from waiting for ever without a word. */
export class Vigil {
  private checkedAt = Date.now();
  private answeredAt = Date.now();
  private hasWarned = false;

  /**
   * @param subject The fields of its log lines.
   * @param mend Starts its workflow again if that is lost.
   */
  constructor(
    private readonly services: Services,
    private readonly subject: Record<string, string>,
    private readonly mend: () => Promise<void>,
  ) {}

  /** Gives undefined during a short outage. */
  async look<Found>(read: () => Promise<Found>): Promise<Found | undefined> {
    try {
      if (Date.now() - this.checkedAt > checkOnTemporalEvery) {
        await unlessUnreachable(this.checkOnTemporal());
        this.checkedAt = Date.now();
      }
      const found = await read();
      this.answeredAt = Date.now();
      return found;
    } catch (error) {
      if (!hasCode(error, "unreachable") || Date.now() - this.answeredAt > longestOutage) throw error;
      return undefined;
    }
  }

  private async checkOnTemporal(): Promise<void> {
    await this.mend();
    const { taskQueue } = await this.services.settings();
    if (this.hasWarned || (await hasWorker(this.services, taskQueue))) return;
    this.hasWarned = true;
    this.services.log.warn(this.subject, noWorkerOn(taskQueue));
  }
}
