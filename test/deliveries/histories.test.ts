import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { temporal } from "@temporalio/proto";
import { DefaultLogger, Runtime, Worker } from "@temporalio/worker";
import { expect, test } from "vitest";
import { approve, cancel } from "../../src/client/decisions.js";
import { Project } from "../support/project.js";
import { numbered } from "../support/sender.js";

Runtime.install({ logger: new DefaultLogger("ERROR") });
const folder = "test/histories";
const workflowBundle = { codePath: "dist/workflow-bundle.js" };
const { History } = temporal.api.history.v1;
const parse = (json: string) => History.fromObject(JSON.parse(json));
const { version } = JSON.parse(readFileSync("package.json", "utf8"));

/** One workflow down each path, as JSON. */
async function todaysHistories(): Promise<Record<string, string>> {
  const project = await Project.create();
  const table = await project.table(undefined, { blockSize: "4KB" });
  const waited = await project.start(project.send(table, numbered(1, 1000), { directory: "late", tokens: false }));
  const queued = await project.start(project.send(`${table}_purge`, numbered(1, 500)));
  await project.until(queued, { state: "queued" });
  project.write("late/late.csv.tok");
  await project.until(queued, { state: "held" });
  await approve(project.services, queued);
  const refused = (await project.run(table, "id,v\nx,a\n")).id;
  const cancelled = await project.start(project.send(table, numbered(1, 1), { tokens: false }));
  await project.until(cancelled, { deadline: expect.any(String) });
  await cancel(project.services, cancelled);

  const histories = {};
  for (const [name, id] of Object.entries({ waited, "queued-and-held": queued, refused, cancelled })) {
    const handle = await project.services.temporal.call(async (client) => client.workflow.getHandle(id));
    await handle.result().catch(() => {});
    const withoutHost = (key, value) => (key === "identity" || key === "stackTrace" ? "" : value);
    histories[name] = JSON.stringify(History.fromObject(await handle.fetchHistory()), withoutHost).replace(
      /"\d+@[^"]*"/g,
      '"worker"',
    );
  }
  await project.close();
  return histories;
}

test.runIf(process.env.RECORD_HISTORIES)("records this release's histories", async () => {
  for (const [name, history] of Object.entries(await todaysHistories())) {
    await Worker.runReplayHistory({ workflowBundle }, parse(history));
    writeFileSync(`${folder}/${version}-${name}.json`, `${history}\n`);
  }
  expect(readdirSync(folder)).toContain(`${version}-waited.json`);
});

test("every recorded history still replays, so an upgrade breaks no waiting workflow", async () => {
  const histories = readdirSync(folder).map((name) => ({
    workflowId: name,
    history: parse(readFileSync(`${folder}/${name}`, "utf8")),
  }));
  const errors = {};
  for await (const { workflowId, error } of Worker.runReplayHistories({ workflowBundle }, histories))
    errors[workflowId] = error;
  expect(Object.values(errors)).toEqual(histories.map(() => undefined));
  expect(histories.length).toBeGreaterThan(0);
});

test("a history that today's code would not make is caught", async () => {
  const altered = readFileSync(`${folder}/0.1.0-waited.json`, "utf8").replace('"name":"publish"', '"name":"other"');
  await expect(Worker.runReplayHistory({ workflowBundle }, parse(altered))).rejects.toThrow(/determinism/i);
});
