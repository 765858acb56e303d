import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ContainerClient, ContainerSASPermissions } from "@azure/storage-blob";
import { generateKey } from "openpgp";
import { afterEach, beforeEach, expect, onTestFinished, test } from "vitest";
import { freePort } from "../../src/dev/ports.js";
import type { Finding } from "../../src/doctor/findings.js";
import { Project } from "../support/project.js";
import { numbered } from "../support/sender.js";
import { startAzurite } from "../support/storage-servers/azurite.js";

let project: Project;
beforeEach(async () => void (project = await Project.create({ worker: false })));
afterEach(() => project.close());

async function doctor() {
  const { status, stdout, json } = await project.lading("doctor", "--json");
  const said = json.findings.map(({ subject, verdict, message }: Finding) => [subject, `${verdict}: ${message}`]);
  return { status, stdout, settings: json.settings, said: Object.fromEntries(said) };
}

const saying = (pattern: RegExp) => expect.stringMatching(pattern);

test("it counts the manifests that listen would take, and starts none", async () => {
  const feed = await project.table();
  await project.start(project.send(feed, numbered(1, 1)));
  project.send(feed, numbered(1, 2));
  project.send("Misspelt", numbered(1, 2));
  project.send(feed, { "a.csv": numbered(1, 2) }, { directory: "archive/old" });
  project.write("other.xml", "<invoice/>");

  expect(await doctor()).toMatchObject({
    status: 0,
    said: {
      "source inbox": saying(/^warning: .*would take 2 manifests\. It would refuse 1\..*Misspelt/),
      workers: saying(/^warning: No worker/),
    },
  });
  expect(await project.rows("lading.receipts", "state")).toEqual(["waiting"]);
});

test("it goes on after each failure, and does not even create the schema", async () => {
  const { privateKey } = await generateKey({ userIDs: { name: "Lading" }, passphrase: "right-passphrase" });
  writeFileSync(join(project.folder, "key.asc"), privateKey);
  mkdirSync(join(project.folder, "lake"));
  const table = await project.table();
  const copyTo = (url: string) => ({ url, subscriptionId: 1, payloadId: "p" });
  project.env.PGP_PASS = "right-passphrase";
  project.configure({ sources: { gone: { url: "./gone" }, inbox: { url: "./inbox" } } });
  project.setFeeds({
    good: { table, decrypt: { privateKey: "key.asc", passphrase: "${env.PGP_PASS}" }, copyTo: copyTo("./lake") },
    bad: {
      table: "absent",
      decrypt: { privateKey: "key.asc", passphrase: "wrong-passphrase" },
      copyTo: copyTo("key.asc"),
    },
    keyless: { table, key: ["v"] },
  });
  await project.db.query("drop schema lading cascade");

  const { status, said, settings, stdout } = await doctor();
  expect(said).toMatchObject({
    "Lading's schema": saying(/^ok: .*will create/),
    "source gone": saying(/^failed: There is no folder .*Create it/),
    "source inbox": saying(/^ok: .*0 manifests/),
    "feed good": saying(/^ok: .*by the key \(id\)/),
    "decrypt of good": saying(/^ok/),
    "copyTo of good": saying(/^ok/),
    "feed bad": saying(/^failed: .*no table absent/),
    "decrypt of bad": saying(/^failed: .*Check decrypt.passphrase/),
    "copyTo of bad": saying(/^failed/),
    "feed keyless": saying(/^failed: .*no unique index/),
  });
  expect(status).toBe(2);
  expect(settings).toContainEqual({
    setting: "feeds.good.decrypt.passphrase",
    from: saying(/^PGP_PASS, by lading.yaml:\d+$/),
  });
  expect(stdout).not.toMatch(/(right|wrong)-passphrase/);
  expect(await project.db.query("select from pg_namespace where nspname = 'lading'")).toEqual([]);
});

test("it finds a remote source whose files could not be archived, and leaves nothing in one", async () => {
  const server = await startAzurite();
  onTestFinished(() => server.close());
  const { location, settings } = await server.freshSource();
  const container = new ContainerClient(location.connectionString!, location.container);
  const permissions = ContainerSASPermissions.parse("rl");
  const url = new URL(await container.generateSasUrl({ permissions, expiresOn: new Date(Date.now() + 3_600_000) }));
  const readOnly = { url: settings.url, endpoint: `${url.origin}/${location.account}`, sas: url.search };
  project.configure({ sources: { full: settings, readOnly, kept: { ...readOnly, afterPickup: "keep" } } });

  expect((await doctor()).said).toMatchObject({
    "source full": saying(/^ok/),
    "source readOnly": saying(/^failed: Files cannot be written.*afterPickup: keep/),
    "source kept": saying(/^ok/),
  });
  expect((await container.listBlobsFlat().next()).done).toBe(true);
});

test("without Postgres it still checks the rest, and exits as for an outage", async () => {
  const feed = await project.table();
  const port = await freePort();
  project.env.DATABASE_URL = `postgres://me:my-password@127.0.0.1:${port}/app`;
  const { status, said, settings, stdout } = await doctor();
  expect(said).toMatchObject({
    Postgres: saying(/^failed: .*cannot be reached/),
    [`feed ${feed}`]: saying(/^skipped/),
    Temporal: saying(/^ok/),
    "source inbox": saying(/^ok/),
  });
  expect(status).toBe(5);
  expect(settings).toContainEqual({ setting: "Postgres", value: `127.0.0.1:${port}/app`, from: "DATABASE_URL" });
  expect(stdout).not.toContain("my-password");
});

test("with faulty settings it still checks the servers", async () => {
  project.configure({ feds: {} });
  project.env.TEMPORAL_NAMESPACE = "absent";
  expect(await doctor()).toMatchObject({
    status: 2,
    said: {
      settings: saying(/^failed: .*feds/s),
      Postgres: saying(/^ok/),
      Temporal: saying(/^failed: .*TEMPORAL_NAMESPACE/),
    },
  });
});
