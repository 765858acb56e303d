import type { Client, ScheduleOptions } from "@temporalio/client";
import type { Services } from "../client/services.js";
import { pause, persistently } from "./repeat.js";
import { wantedSchedules, type WantedSchedule } from "./wanted-schedules.js";

/** Temporal's list of schedules lags a little, and a person may have deleted one. */
const compareEvery = 30_000;

const policies: ScheduleOptions["policies"] = {
  // Overlapping runs never take one file, and a skipped run would leave its date's directory behind.
  overlap: "ALLOW_ALL",
  // Enough to make up for a night's outage. Temporal's default is a year.
  catchupWindow: "1 day",
};

/** Keeps the task queue's Temporal Schedules in step with the settings, until the signal aborts. */
export async function keepSchedules(services: Services, signal: AbortSignal): Promise<void> {
  const attempt = persistently(services.log, { task: "schedules" });
  while (!signal.aborted) {
    await attempt(() => syncSchedules(services));
    await pause(compareEvery, signal);
  }
}

/** Safe for several listeners at once. A schedule that Temporal refuses does not keep the others from their change. */
export async function syncSchedules(services: Services): Promise<void> {
  const { temporal, log } = services;
  const settings = await services.settings();
  const wanted = wantedSchedules(settings);
  const existing = await temporal.call((client) => ownSchedules(client, settings.taskQueue));
  const unwanted = existing.filter((id) => !wanted.some((schedule) => schedule.id === id));

  const change = async (id: string, work: (client: Client) => Promise<string | undefined>): Promise<void> => {
    const done = await temporal.call(work);
    if (done) log.info({ schedule: id }, `The schedule ${id} is ${done}.`);
  };
  const changes = [
    ...wanted.map((schedule) => change(schedule.id, (client) => put(client, settings.taskQueue, schedule))),
    ...unwanted.map((id) => change(id, (client) => remove(client, id))),
  ];
  await Promise.allSettled(changes);
  await Promise.all(changes);
}

async function ownSchedules(client: Client, taskQueue: string): Promise<string[]> {
  const ids = [];
  for await (const { scheduleId, memo } of client.schedule.list()) {
    if (memo?.ladingTaskQueue === taskQueue) ids.push(scheduleId);
  }
  return ids;
}

async function put(client: Client, taskQueue: string, wanted: WantedSchedule): Promise<string | undefined> {
  const { id, spec, workflowType, input, summary } = wanted;
  // Temporal gives a cron expression back in another form, so the action notes what it was made from.
  const madeFrom = JSON.stringify([spec, input]);
  const action = {
    type: "startWorkflow" as const,
    workflowId: id,
    workflowType,
    taskQueue,
    args: [input],
    staticSummary: summary,
    memo: { madeFrom },
  };
  const handle = client.schedule.getHandle(id);
  const current = await handle.describe().catch(ignoring("ScheduleNotFoundError"));
  if (!current) {
    const created = client.schedule.create({
      scheduleId: id,
      spec,
      action,
      policies,
      memo: { ladingTaskQueue: taskQueue },
    });
    return created.then(() => "created", ignoring("ScheduleAlreadyRunning"));
  }
  if (current.action.memo?.madeFrom === madeFrom) return undefined;
  // The state is kept, so a schedule that a person has paused stays paused.
  await handle.update(({ state }) => ({ spec, action, policies, state }));
  return "updated";
}

function remove(client: Client, id: string): Promise<string | undefined> {
  const deleted = client.schedule.getHandle(id).delete();
  return deleted.then(() => "deleted", ignoring("ScheduleNotFoundError"));
}

function ignoring(errorName: string): (error: unknown) => undefined {
  return (error) => {
    if ((error as Error).name !== errorName) throw error;
  };
}
