import { expect, onTestFinished, test } from "vitest";
import { Project } from "../support/project.js";
import { numbered } from "../support/sender.js";

test("no more than batchSize files are read at once", async () => {
  const project = await Project.create();
  onTestFinished(() => project.close());
  const feed = await project.table();
  project.configure({ pickups: { few: { source: "inbox", feed, stableFor: "0s", batchSize: 2 } } });
  for (let id = 1; id <= 7; id++) project.write(`${id}.csv`, numbered(id, id));

  const { delivery } = (await project.lading("pickup", "few", "--json")).json;
  expect(delivery.counts).toMatchObject({ declared: null, inserted: 7 });

  const { events } = await project.services.temporal.call((client) =>
    client.workflow.getHandle(delivery.workflowId).fetchHistory(),
  );
  const reading = new Set<number>();
  let most = 0;
  for (const {
    eventId,
    activityTaskScheduledEventAttributes: begun,
    activityTaskCompletedEventAttributes: done,
  } of events!) {
    if (begun?.activityType?.name === "stageFiles") most = Math.max(most, reading.add(Number(eventId)).size);
    if (done) reading.delete(Number(done.scheduledEventId));
  }
  expect(most).toBe(2);
});
