import { CancellationScope, CancelledFailure, continueAsNew } from "@temporalio/workflow";
import type { TransferEnding } from "../activities/transfers/close.js";
import type { Joining } from "../domain/temporal-names.js";
import { hasEnded } from "../domain/transfer.js";
import { Doorbell, historyIsLong } from "./doorbell.js";
import { failureOf, isFromReset, problemIn } from "./failures.js";
import { heavyStep, longestNotifyRetry, nextLookIn, step } from "./profiles.js";
import { Story } from "./story.js";

/** One file that arrives in pieces. Every step asks Postgres where things stand, so it may start over at any point. */
export async function transfer(joining: Joining): Promise<TransferEnding> {
  const story = new Story(joining.name);
  try {
    await collectAndJoin(joining, story);
  } catch (error) {
    if (isFromReset(error)) await continueAsNew(joining);
    const problem = problemIn(error);
    await CancellationScope.nonCancellable(() => step("record the failure").failTransfer(joining, problem));
  }

  const ending = await CancellationScope.nonCancellable(() => close(joining));
  story.tell(ending.state, ending.error?.message);
  if (!ending.error) return ending;
  const wasAskedToCancel = ending.state === "cancelled" && CancellationScope.current().consideredCancelled;
  throw wasAskedToCancel ? new CancelledFailure(ending.error.message) : failureOf(ending.error);
}

async function collectAndJoin(joining: Joining, story: Story): Promise<void> {
  const doorbell = new Doorbell();
  const since = Date.now();
  for (;;) {
    if (historyIsLong()) await continueAsNew(joining);
    const { state, progress, expiresIn } = await step("collect the pieces").collectPieces(joining);
    if (hasEnded(state)) return;
    story.tell(state, progress);

    if (state === "joining") {
      // The target stays this transfer's until the step has ended, so a cancel has to wait for it.
      await CancellationScope.nonCancellable(() => heavyStep(`join ${joining.subject}`).joinPieces(joining));
    } else {
      const timeout = Math.max(Math.min(nextLookIn(Date.now() - since), expiresIn ?? Infinity), 1);
      await doorbell.wait({ timeout, summary: state === "queued" ? "wait for its turn" : "wait for pieces" });
    }
  }
}

async function close(joining: Joining): Promise<TransferEnding> {
  const ending = await step("release the pieces").closeTransfer(joining);
  if (!ending) return continueAsNew(joining);
  if (ending.state !== "failed") return ending;
  try {
    await step("notify: failed").notifyOfTransfer({ ...joining, retryFor: longestNotifyRetry });
  } catch (error) {
    await step("record a warning").warnOfTransfer(
      joining,
      `The notification was not delivered. ${problemIn(error).message}`,
    );
  }
  return ending;
}
