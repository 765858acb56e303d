import { continueAsNew } from "@temporalio/workflow";
import type { Turn } from "../activities/publish.js";
import { notify } from "./aftercare.js";
import { historyIsLong } from "./doorbell.js";
import { nextLookIn, step } from "./profiles.js";
import type { Run } from "./run.js";

/** Publishes once no earlier delivery is in the way and, if there is doubt, a person has approved. */
export async function publishInTurn(run: Run): Promise<Exclude<Turn, { state: "queued" | "held" }>> {
  const { ingestion, doorbell, story } = run;
  const since = Date.now();
  story.tell("publishing");

  for (;;) {
    const turn = await step("reconcile and publish").publish(ingestion);
    if (turn.state !== "queued" && turn.state !== "held") return turn;

    if (turn.state === "held" && turn.reason !== ingestion.notifiedOf) {
      ingestion.notifiedOf = turn.reason;
      // Not awaited, so that a slow receiver cannot delay the approval.
      void notify(ingestion, "held");
    }
    story.tell(turn.state, turn.state === "held" ? turn.reason : `Behind ${turn.behind}`);
    const summary = turn.state === "held" ? "wait for approval" : `wait behind ${turn.behind}`;
    await doorbell.wait({ timeout: nextLookIn(Date.now() - since), summary });
    if (historyIsLong()) await continueAsNew(ingestion);
  }
}
