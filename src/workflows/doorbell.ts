import { condition, defineSignal, setHandler, workflowInfo } from "@temporalio/workflow";
import { signalNames } from "../domain/temporal-names.js";

/** Signals carry no facts, only the news that it is worth looking again. So repeated or lost ones do no harm. */
export class Doorbell {
  private rang = false;

  constructor() {
    for (const name of Object.values(signalNames)) setHandler(defineSignal<[string[]]>(name), () => this.ring());
  }

  ring(): void {
    this.rang = true;
  }

  /** Returns at once if it rang since the last wait. Without a timeout, it sets no timer. */
  async wait(timer?: { timeout: number; summary: string }): Promise<void> {
    const rang = (): boolean => this.rang;
    if (!rang()) await (timer ? condition(rang, timer.timeout, { summary: timer.summary }) : condition(rang));
    this.rang = false;
  }
}

/** Postgres holds all state, so a workflow can start over with a fresh history whenever it is between steps. */
export function historyIsLong(): boolean {
  return workflowInfo().continueAsNewSuggested;
}
