import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { afterEach, beforeEach, expect, onTestFinished, test } from "vitest";
import { Project } from "../support/project.js";
import { manifestXml } from "../support/sender.js";
import { startMinio } from "../support/storage-servers.js";

let project: Project;
beforeEach(async () => {
  project = await Project.create({ worker: false });
  await project.db.query(readFileSync("examples/schema.sql", "utf8"));
});
afterEach(() => project.close());

const node = (...args: string[]) =>
  promisify(execFile)(process.execPath, args, { env: { ...process.env, ...project.env } });

test("customers-and-accounts loads both tables at once, purges through the foreign key, and ends", async () => {
  const { stdout } = await node("examples/customers-and-accounts/main.js");
  expect(stdout).toBe(
    "load.xml is published: 5 inserted, 0 deleted.\npurge.xml is published: 0 inserted, 1 deleted.\n",
  );
  expect(await project.rows("customers left join accounts using (customer_id)", "customer_id, account_id")).toEqual([
    "5001,1",
  ]);
});

test("lambda-trigger starts the delivery that an S3 event tells of", async () => {
  const minio = await startMinio();
  onTestFinished(() => minio.close());
  const { location, env } = await minio.freshSource();
  Object.assign(project.env, env, { INBOX_BUCKET: location.bucket, AWS_ENDPOINT_URL: location.endpoint });
  const inbox = await project.services.storages.get({ ...location, prefix: "inbox" });
  const csv = "customer_id,name,updated_at\n1,Ada,2026-01-15T02:00:00Z\n";
  const files = { "a.csv": csv, "a.csv.tok": "", "a b.xml": manifestXml("CustomerDataIngest", { "a.csv": csv }) };
  for (const [name, text] of Object.entries(files)) await inbox.write(name, [Buffer.from(text)], { overwrite: false });

  const s3 = { bucket: { name: location.bucket }, object: { key: "inbox/a+b.xml" } };
  const event = { Records: [{ eventName: "ObjectCreated:Put", s3 }] };
  const invocation = `const { handler, lading } = await import("./examples/lambda-trigger/handler.js");
    await handler(${JSON.stringify(event)});
    await lading.close();`;
  await Promise.all([
    node("--input-type=module", "--eval", invocation),
    project.startService("worker", "--config", `${process.cwd()}/examples/lambda-trigger/lading.yaml`),
  ]);

  const [id] = await project.noticed("CustomerDataIngest");
  await project.until(id!, { state: "published", manifest: "a b.xml" });
  expect(await project.rows("customers", "customer_id, name")).toEqual(["1,Ada"]);
});
