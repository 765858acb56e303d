import { readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, inject, test } from "vitest";
import { Project } from "../support/project.js";
import { numbered } from "../support/sender.js";
import { startTlsProxy } from "./tls-proxy.js";

// One worker as production has it: under the role that the docs describe, and behind mTLS with an API key.
let project: Project;
let proxy: Awaited<ReturnType<typeof startTlsProxy>>;
const apiKey = "an-api-key-for-tests";

beforeAll(async () => {
  project = await Project.create({ worker: false });
  proxy = await startTlsProxy(inject("temporalAddress"), project.folder);
  const url = new URL(project.db.url);
  const database = url.pathname.slice(1);
  Object.assign(url, { username: `loader_${database}`, password: "loaders-password" });
  const documented = /```sql\n(.*?)```/s.exec(readFileSync("docs/production.md", "utf8"))![1]!;
  await project.db.query(
    `drop schema lading cascade;
     revoke all on database ${database} from public;
     revoke all on schema public from public;
     create role ${url.username} login password '${url.password}';
     create schema sales;
     create table sales.regions (id integer primary key);
     create table sales.customers (
       id integer primary key, v text check (v <> 'bad'), region integer references sales.regions,
       number serial, identity integer generated always as identity
     );
     create table sales.orders (customer integer references sales.customers);
     ${documented.replaceAll("loader", url.username).replace(/\bapp\b/, database)}`,
  );
  project.setFeeds({
    load: { table: "sales.customers", maxRejects: 1 },
    purge: { table: "sales.customers", action: "purge", maxRejects: 1 },
  });
  project.env = { ...proxy.env, DATABASE_URL: url.href, TEMPORAL_API_KEY: apiKey };
  await project.startService("worker");
});
afterAll(async () => {
  await project.close();
  proxy.close();
});

test("the documented grants are enough for a first load, a load with a reject, and a purge", async () => {
  // Enough records that an owner would have its indexes built last.
  expect(await project.run("load", numbered(1, 50_000))).toMatchObject({ error: null, counts: { inserted: 50_000 } });
  expect(await project.run("load", "id,v\n1,b\n2,bad\n50001,c\n")).toMatchObject({
    error: null,
    counts: { inserted: 1, updated: 1, rejected: 1 },
  });
  await project.db.query("insert into sales.orders values (4)");
  expect(await project.run("purge", "id\n3\n4\n0\n")).toMatchObject({
    error: null,
    counts: { deleted: 1, notFound: 1, rejected: 1 },
  });
});

test("the API key and the certificate go with every request of a command and of a worker", async () => {
  expect(await project.lading("run", project.send("load", "id,v\n1,c\n"))).toMatchObject({ status: 0 });
  expect(proxy.seen.map(({ method }) => method)).toEqual(
    expect.arrayContaining(["StartWorkflowExecution", "PollWorkflowTaskQueue", "PollActivityTaskQueue"]),
  );
  const credentials = new Set(proxy.seen.map(({ authorization, client }) => `${authorization} from ${client}`));
  expect([...credentials]).toEqual([`Bearer ${apiKey} from client`]);
});

test("doctor finds nothing amiss, and shows no secret", async () => {
  const { status, stdout } = await project.lading("doctor");
  expect(stdout).toMatch(/Temporal TLS +mutual +TEMPORAL_API_KEY, TEMPORAL_TLS_CLIENT_CERT_PATH/);
  expect(stdout).toMatch(/ok +workers +Task queue \S+ is polled by \d+@/);
  expect(stdout).not.toMatch(/loaders-password|an-api-key|^(warning|failed|skipped)/m);
  expect(status).toBe(0);
});

test("doctor gives the very statements that a role lacks", async () => {
  await project.db.query(
    `create schema "Other";
     create table parents (id integer primary key);
     create table "Other"."a b" (id integer primary key, n serial, parent integer references parents)`,
  );
  project.setFeeds({ other: { table: '"Other"."a b"', maxRejects: 1 } });
  // The second round finds the foreign key, which cannot be seen without the schema.
  for (const lacking of ['schema "Other"', "select on public.parents"]) {
    const { status, json } = await project.lading("doctor", "--json");
    const { message } = json.findings.find(({ subject }: { subject: string }) => subject === "feed other");
    expect({ status, message }).toEqual({ status: 2, message: expect.stringContaining(lacking) });
    await project.db.query(message.split("run: ")[1]);
  }
  expect(await project.lading("doctor")).toMatchObject({ status: 0 });
  expect(await project.run("other", "id,parent\n1,\n2,7\n")).toMatchObject({ counts: { inserted: 1, rejected: 1 } });
});
