import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startTemporal } from "../../src/dev/temporal.js";
import { Project } from "../support/project.js";

test("a worker ends on SIGTERM even when Temporal has gone", { timeout: 50_000 }, async () => {
  const folder = mkdtempSync(join(tmpdir(), "lading-temporal-"));
  const temporal = await startTemporal({ folder });
  const project = await Project.create({ env: { TEMPORAL_ADDRESS: temporal.address } });
  onTestFinished(async () => {
    await project.close();
    rmSync(folder, { recursive: true });
  });
  const [worker] = project.processes;
  await temporal.stop();
  worker.child.kill("SIGTERM");
  expect([0, 5]).toContain(await worker.exited);
});
