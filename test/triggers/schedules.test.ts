import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import type { ScheduleHandle } from "@temporalio/client";
import { afterAll, beforeAll, expect, test } from "vitest";
import { cronForTemporal, periodStart } from "../../src/client/cron.js";
import { syncSchedules } from "../../src/triggers/schedules.js";
import { workflowIds } from "../support/histories.js";
import { Project } from "../support/project.js";
import { numbered } from "../support/sender.js";

const posted: unknown[] = [];
let refusals = 0;
const receiver = createServer(async (request, response) => {
  const body = await json(request);
  if (refusals-- > 0) response.statusCode = 503;
  else posted.push(body);
  response.end();
});

let project: Project;
beforeAll(async () => {
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  project = await Project.create({
    settings: { notify: `http://127.0.0.1:${(receiver.address() as AddressInfo).port}` },
  });
});
afterAll(async () => {
  receiver.close();
  await project.close();
});

/** Due so seldom that no test meets a real run. */
const leapDay = "0 2 29 2 *";

function schedule(name: string): Promise<ScheduleHandle> {
  return project.services.temporal.call(async (client) => client.schedule.getHandle(`${project.taskQueue}:${name}`));
}

async function described(name: string) {
  return (await schedule(name)).describe().catch(() => "absent" as const);
}

async function runAsIfAt(name: string, time: string): Promise<void> {
  await syncSchedules(project.services);
  const at = Date.parse(time);
  await (await schedule(name)).backfill({ start: new Date(at - 1000), end: new Date(at + 1000) });
}

test("two listeners create, update and delete their own schedules, and leave a pause and others' alone", async () => {
  const table = await project.table();
  const pickup = { source: "inbox", feed: table, schedule: leapDay, timeZone: "Asia/Tokyo" };
  project.configure({ pickups: { nightly: pickup, byHand: { source: "inbox", feed: table } } });
  const settings = await project.services.settings();
  const neighbour = { ...settings, taskQueue: `${project.taskQueue}:pickup:other` };
  const asNeighbour = { ...project.services, settings: async () => neighbour };
  const syncTwice = () => Promise.all([syncSchedules(project.services), syncSchedules(project.services)]);

  await Promise.all([syncTwice(), syncSchedules(asNeighbour)]);
  expect(await described("pickup:byHand")).toBe("absent");
  expect(await described("pickup:nightly")).toMatchObject({
    spec: { timezone: "Asia/Tokyo", calendars: [{ hour: [{ start: 2 }] }] },
    policies: { catchupWindow: 86_400_000 },
    action: { workflowType: "pickup", taskQueue: project.taskQueue },
  });
  await syncTwice();
  expect(await described("pickup:nightly")).toMatchObject({ info: { lastUpdatedAt: undefined } });

  await (await schedule("pickup:nightly")).pause();
  project.configure({ pickups: { nightly: { ...pickup, schedule: "0 5 * * 7" } } });
  const listener = await project.startService("listen");
  await expect
    .poll(() => described("pickup:nightly"))
    .toMatchObject({ spec: { calendars: [{ hour: [{ start: 5 }] }] }, state: { paused: true } });
  listener.child.kill();
  await listener.exited;

  project.configure({ pickups: {} });
  await expect.poll(() => syncTwice().then(() => described("pickup:nightly"))).toBe("absent");
  expect(await described("pickup:other:pickup:nightly")).not.toBe("absent");
});

test("a run that starts late has the directory and the runtime of its scheduled time", async () => {
  const feed = await project.table();
  const settings = { directory: "${system.date}", timeZone: "Asia/Tokyo", stableFor: "0s", schedule: leapDay };
  project.configure({ pickups: { dated: { source: "inbox", feed, ...settings } } });
  project.write("2024-02-29/a.csv", numbered(1, 2));
  await runAsIfAt("pickup:dated", "2024-02-28T17:00Z");
  const [id] = await project.noticed(feed);
  expect(await project.follow(id)).toMatchObject({ state: "published", counts: { inserted: 2 } });
  const scheduled = new Date("2024-02-28T17:00Z");
  expect(await project.db.query("select runtime, start_date from lading._deliveries where id = $1", [id])).toEqual([
    { runtime: scheduled, start_date: scheduled },
  ]);
});

test("a scheduled run that fails is posted", async () => {
  const feed = await project.table();
  project.configure({ pickups: { listed: { source: "inbox", feed, files: ["never.csv"], schedule: leapDay } } });
  await runAsIfAt("pickup:listed", "2024-02-29T02:00Z");
  const error = expect.objectContaining({ code: "file-missing" });
  await expect.poll(() => posted).toContainEqual(expect.objectContaining({ event: "failed", pickup: "listed", error }));
});

test("a delivery that never came is logged, posted with retries, and shown as Failed; an early one counts", async () => {
  const settings = { expect: { schedule: leapDay, within: "300ms" } };
  const [late, early] = [await project.table(undefined, settings), await project.table(undefined, settings)];
  await project.run(early, numbered(1, 1));
  await project.follow(await project.start(project.send(late, numbered(1, 1)), { checkOnly: true }));
  await syncSchedules(project.services);
  refusals = 1;
  for (const feed of [late, early]) await (await schedule(`expect:${feed}`)).trigger();

  const ended = (status: string) => () =>
    workflowIds(project, `WorkflowType = 'expectDelivery' and ExecutionStatus = '${status}'`);
  await expect.poll(ended("Failed")).toEqual([expect.stringContaining(`expect:${late}-`)]);
  await expect.poll(ended("Completed")).toEqual([expect.stringContaining(`expect:${early}-`)]);
  expect(posted.at(-1)).toMatchObject({ event: "overdue", processType: late, error: { code: "overdue" } });
  expect(project.processes[0].stderr.match(/is overdue/g)).toHaveLength(1);
});

test.each([
  ["0 4 * * *", 2, "2027-01-15T03:00Z", "2027-01-14T05:00Z"],
  ["0 4 * * *", 2, "2027-03-28T02:00Z", "2027-03-27T05:00Z"],
  ["0 4 * * 1-5", 2, "2027-01-18T03:00Z", "2027-01-15T05:00Z"],
  ["@hourly", 2, "2027-01-15T03:00Z", "2027-01-15T03:00Z"],
])("in Paris, under %s within %ih, the delivery due at %s may come from %s", (schedule, hours, dueAt, since) => {
  const expectation = { feed: "f", retryFor: 0, schedule, timeZone: "Europe/Paris", within: hours * 3_600_000 };
  expect(periodStart(expectation, new Date(dueAt))).toEqual(new Date(since));
});

test("a day of the month and a day of the week mean either, as in cron", () => {
  expect(cronForTemporal("0 2 1 * MON")).toEqual(["0 2 * * MON", "0 2 1 * *"]);
  expect(["0 2 1 * *", "0 2 * * 1", "@daily"].flatMap(cronForTemporal)).toEqual(["0 2 1 * *", "0 2 * * 1", "@daily"]);
});
