import { CancellationScope, continueAsNew, isCancellation } from "@temporalio/workflow";
import type { Ending } from "../activities/close.js";
import type { Success } from "../activities/publish.js";
import type { Ingestion } from "../domain/temporal-names.js";
import { copyInTurn, notify, orWarn } from "./aftercare.js";
import { Doorbell } from "./doorbell.js";
import { failureOf, isFromReset, problemIn } from "./failures.js";
import { step, withoutEnd } from "./profiles.js";
import { publishInTurn } from "./publishing.js";
import type { Run } from "./run.js";
import { stageEveryFile } from "./staging.js";
import { Story } from "./story.js";

/** One attempt at one delivery. Every step asks Postgres where things stand, so it may start over at any point. */
export async function ingest(ingestion: Ingestion): Promise<Ending> {
  const run: Run = { ingestion, doorbell: new Doorbell(), story: new Story(ingestion.processType) };
  run.story.tell("waiting");
  try {
    for (;;) {
      await stageEveryFile(run);
      const turn = await publishInTurn(run);
      if (turn.state !== "staging") return await endInSuccess(run, turn);
    }
  } catch (error) {
    if (isFromReset(error)) await continueAsNew(ingestion);
    return CancellationScope.nonCancellable(() => endInFailure(run, error));
  }
}

async function endInSuccess(run: Run, { state, releases, copies }: Success): Promise<Ending> {
  const { ingestion, story } = run;
  story.tell(state);
  if (releases) {
    await orWarn(ingestion, "The files were not released.", () => step("release the files").release(ingestion));
  }
  if (copies) await copyInTurn(run);
  return CancellationScope.nonCancellable(() => step("drop staged rows").close({ ...ingestion, ...withoutEnd }));
}

async function endInFailure({ ingestion, story }: Run, error: unknown): Promise<never> {
  const problem = problemIn(error);
  const ending = await step("record the failure").fail({ ...ingestion, ...withoutEnd }, problem);
  // The commit got there first, and the files are still to be released.
  if (!ending) return continueAsNew(ingestion);

  story.tell(ending.state, ending.error!.message);
  if (ending.state === "failed") await notify(ingestion, "failed");
  const wasAskedToCancel = ending.state === "cancelled" && isCancellation(error);
  throw wasAskedToCancel ? error : failureOf(ending.error!);
}
