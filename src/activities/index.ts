import type { Services } from "../client/services.js";
import { alert } from "./alert.js";
import { activity, type Step } from "./boundary.js";
import { close, fail, warn } from "./close.js";
import { copy } from "./copy.js";
import { notify } from "./notify.js";
import { findOverdue } from "./overdue.js";
import { listFiles, takeFiles } from "./pickup.js";
import { publish } from "./publish.js";
import { release } from "./release.js";
import { planChunks, stageChunk, stageFiles } from "./stage.js";
import { survey } from "./survey.js";
import { transferSteps } from "./transfers/index.js";

const steps = {
  survey,
  stageFiles,
  planChunks,
  stageChunk,
  publish,
  release,
  copy,
  notify,
  warn,
  fail,
  close,
  listFiles,
  takeFiles,
  findOverdue,
  alert,
  ...transferSteps,
};

export type Activities = {
  [Name in keyof typeof steps]: (typeof steps)[Name] extends (step: Step, ...input: infer Input) => infer Result
    ? (...input: Input) => Result
    : never;
};

export function createActivities(services: Services): Activities {
  const activities = Object.entries(steps).map(([name, run]) => [name, activity(services, run as never)]);
  return Object.fromEntries(activities) as Activities;
}
