import { continueAsNew } from "@temporalio/workflow";
import type { Survey } from "../activities/survey.js";
import type { Ingestion } from "../domain/temporal-names.js";
import { nameInSummary } from "../domain/text.js";
import type { Work } from "../domain/work.js";
import { historyIsLong } from "./doorbell.js";
import { heavyStep, nextLookIn, step } from "./profiles.js";
import type { Run } from "./run.js";

async function stage(ingestion: Ingestion, { kind, files, verb, subject }: Work): Promise<void> {
  if (kind === "small-files") {
    return step(`${verb} ${subject}${files.length === 1 ? " 1/1" : ""}`).stageFiles(ingestion, files);
  }
  const file = files[0]!;
  const { numbers, total } = await heavyStep(`plan ${subject}`).planChunks(ingestion, file);
  await Promise.all(numbers.map((n) => heavyStep(`${verb} ${subject} ${n}/${total}`).stageChunk(ingestion, file, n)));
}

function timerFor({ files, changesIn }: Survey, waitedFor: number): { timeout: number; summary: string } | undefined {
  if (files.waiting === 0) return undefined;
  const others = files.waiting > 1 ? ` and ${files.waiting - 1} more` : "";
  return {
    timeout: Math.min(nextLookIn(waitedFor), changesIn ?? Infinity),
    summary: `wait for ${nameInSummary(files.shown[0]!.name)}${others}`,
  };
}

/** Stages each file as soon as it is ready, and returns when all are staged and match their counts. */
export async function stageEveryFile({ ingestion, doorbell, story }: Run): Promise<void> {
  const underWay = new Map<Work, Promise<void>>();
  const failures: unknown[] = [];
  const since = Date.now();
  let hasMoreWork = false;

  const begin = (work: Work): void => {
    const staging = stage(ingestion, work).catch((error: unknown) => void failures.push(error));
    underWay.set(
      work,
      staging.then(() => {
        underWay.delete(work);
        if (underWay.size === 0 || hasMoreWork || failures.length > 0) doorbell.ring();
      }),
    );
  };

  for (;;) {
    if (historyIsLong()) await Promise.all(underWay.values());
    if (failures.length > 0) throw failures[0];
    if (historyIsLong()) await continueAsNew(ingestion);

    const busy = [...underWay.keys()].map((work) => work.files);
    const survey = await step("look for files and tokens").survey(ingestion, busy);
    story.files = survey.files;
    if (survey.complete) return;

    hasMoreWork = survey.hasMoreWork;
    survey.work.forEach(begin);
    story.tell(underWay.size > 0 ? "staging" : "waiting", survey.deadline ? `Deadline: ${survey.deadline}` : "");
    await doorbell.wait(timerFor(survey, Date.now() - since));
  }
}
