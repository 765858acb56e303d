import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { runPickup } from "../../src/client/pickups.js";
import type { Receipt } from "../../src/domain/receipt.js";
import { announceEvent } from "../../src/triggers/events.js";
import { eventGridEvent, s3Event } from "../support/events.js";
import { historyText, workflowIds } from "../support/histories.js";
import { Project } from "../support/project.js";
import { manifestXml, numbered } from "../support/sender.js";
import { startStorageServer, storageKinds, type StorageKind, type StorageServer } from "../support/storage-servers.js";
import { awsEnv } from "../support/storage-servers/minio.js";

let project: Project;
const servers = {} as Record<StorageKind, StorageServer>;
const secrets = new Set([awsEnv.AWS_SECRET_ACCESS_KEY]);

beforeAll(async () => {
  await Promise.all(storageKinds.map(async (kind) => (servers[kind] = await startStorageServer(kind))));
  project = await Project.create({ env: awsEnv });
  await project.db.query(
    `create function gate() returns trigger language plpgsql
       as 'begin perform pg_advisory_xact_lock_shared(1); return new; end';
     create trigger gate before insert on lading._chunks for each row execute function gate()`,
  );
});
afterAll(() => Promise.all([project.close(), ...Object.values(servers).map((server) => server.close())]));

/** An empty source and a table, with a feed and a pickup. All four have one name. */
async function newSource(kind: StorageKind, { afterPickup = "archive", feed = {} } = {}) {
  const name = await project.table(undefined, feed);
  const { location, settings } = await servers[kind].freshSource();
  if (settings.connectionString) secrets.add(/AccountKey=([^;]+)/.exec(settings.connectionString)![1]);
  project.configure({
    sources: { ...(project.settings.sources as object), [name]: { ...settings, afterPickup, pollEvery: "200ms" } },
    pickups: {
      ...(project.settings.pickups as object),
      [name]: { source: name, feed: name, directory: "in", stableFor: "1ms" },
    },
  });
  const storage = await project.services.storages.get(location);
  const write = (path: string, content = "") => storage.write(path, [Buffer.from(content)], { overwrite: true });
  return {
    name,
    location,
    storage,
    write,
    async send(files: Record<string, string>, { manifest = true } = {}) {
      for (const [path, content] of Object.entries(files)) {
        await write(`in/${path}`, content);
        if (manifest) await write(`in/${path}.tok`);
      }
      if (manifest) await write("in/m.xml", manifestXml(name, files));
    },
    async list() {
      const paths = [];
      for await (const { path } of storage.list("", { recursive: true })) paths.push(path);
      return paths.sort();
    },
  };
}
type Source = Awaited<ReturnType<typeof newSource>>;

const files = { "a b+é.csv": numbered(1, 2_000), "z.csv": numbered(2_000, 2_001, "z") };
const starters = {
  async manifest(source: Source) {
    await source.send(files);
    return project.start("in/m.xml", { source: source.name });
  },
  async pickup(source: Source) {
    await source.send(files, { manifest: false });
    return (await runPickup(project.services, source.name)).delivery!;
  },
};

async function expectTheUsual(how: string, source: Source, receipt: Receipt): Promise<void> {
  const [folder, declared] = how === "manifest" ? ["", [2_002, 2_000, 2]] : ["in/", [null, null, null]];
  expect(receipt).toMatchObject({
    state: "published",
    counts: { declared: declared[0], read: 2_002, inserted: 2_001, superseded: 1 },
    files: [
      { name: `${folder}a b+é.csv`, size: 12_898, declared: declared[1], read: 2_000, rejected: 0 },
      { name: `${folder}z.csv`, size: 19, declared: declared[2], read: 2, rejected: 0 },
    ],
    warnings: [],
    error: null,
  });
  const rows = `${numbered(1, 1_999)}2000,z\n2001,z`.split("\n").slice(1);
  expect(await project.rows(source.name)).toEqual(rows);
}

async function atTheGate(): Promise<number> {
  const waiting = "select from pg_stat_activity where datname = current_database() and wait_event = 'advisory'";
  return (await project.db.query(waiting)).length;
}

test.each(storageKinds)("%s gives the usual table and receipt, across an outage in mid-read", async (kind) => {
  const feed = { blockSize: "4KB" };
  const sources = { manifest: await newSource(kind, { feed }), pickup: await newSource(kind, { feed }) };
  // The gate holds each delivery after the read that plans a file, and before the reads that stage it.
  const ids = await project.services.db.transaction(async (tx) => {
    await tx.run("select pg_advisory_xact_lock(1)");
    const started = {
      manifest: await starters.manifest(sources.manifest),
      pickup: await starters.pickup(sources.pickup),
    };
    await expect.poll(atTheGate).toBe(2 * Object.keys(files).length);
    await servers[kind].stop();
    return started;
  });
  for (const id of Object.values(ids)) await project.until(id, { lastError: { code: "unreachable" } });
  await servers[kind].start();

  for (const how of ["manifest", "pickup"] as const) {
    await expectTheUsual(how, sources[how], await project.until(ids[how], { closedAt: expect.any(String) }));
  }
  expect(await sources.pickup.list()).toEqual(Object.keys(files).map((name) => `archive/${ids.pickup}/in/${name}`));
});

test.each(storageKinds)("in %s, afterPickup keeps, deletes or renames, and nothing is taken twice", async (kind) => {
  const left = { keep: ["in/a.csv"], delete: [], rename: ["in/a.csv.loaded"] };
  for (const [afterPickup, paths] of Object.entries(left)) {
    const source = await newSource(kind, { afterPickup });
    await source.write("in/a.csv", numbered(1, 1));
    const { delivery } = await runPickup(project.services, source.name);
    expect(await project.follow(delivery!)).toMatchObject({ state: "published", warnings: [] });
    expect(await source.list()).toEqual(paths);
    expect(await runPickup(project.services, source.name)).toMatchObject({ delivery: null });
  }
});

function eventFor({ location }: Source, path: string): object {
  if (location.kind === "s3") return s3Event(location.bucket, `${location.prefix}/${path}`);
  if (location.kind === "azure")
    return eventGridEvent(location.account, location.container, `${location.prefix}/${path}`);
  throw new Error(`A ${location.kind} source has no events.`);
}

describe.each(["s3", "azure"] as const)("events from %s", (kind) => {
  test("start one delivery and signal it, however they are repeated and ordered", async () => {
    const source = await newSource(kind);
    const tell = (...paths: string[]) =>
      announceEvent(
        project.services,
        paths.map((path) => eventFor(source, path)),
      );
    await tell("in/m.xml", "../m.xml");
    await source.write("in/m.xml", manifestXml(source.name, files));
    await Promise.all([tell("in/m.xml"), tell("in/m.xml", "in/m.xml")]);
    const [id] = await project.noticed(source.name);
    for (const [name, content] of Object.entries(files)) {
      await source.write(`in/${name}`, content);
      await source.write(`in/${name}.tok`);
      await tell(`in/${name}.tok`, `in/${name}`);
    }
    await expectTheUsual("manifest", source, await project.follow(id));
    expect(await historyText(project, id)).toContain('"signalName":"arrived"');

    await tell("in/m.xml", "in/z.csv.tok", `archive/${id}/in/m.xml`);
    expect(await project.noticed(source.name)).toEqual([id]);
  });

  test("do not lose a manifest that is still being written", async () => {
    const source = await newSource(kind);
    const xml = manifestXml(source.name, {});
    await source.write("m.xml", xml.slice(0, -20));
    const stat = vi.spyOn(source.storage, "stat");
    const announced = announceEvent(project.services, eventFor(source, "m.xml"));
    await expect.poll(() => stat.mock.calls.length).toBeGreaterThan(1);
    await source.write("m.xml", xml);
    await announced;
    expect(await project.db.query("select from lading.receipts where source = $1", [source.name])).toHaveLength(1);
  });
});

test("a source that is down delays only its own deliveries", async () => {
  project.configure({ sources: {}, pickups: {} });
  const [down, up] = [await newSource("azure"), await newSource("s3")];
  await down.send(files);
  await servers.azure.stop();
  const listener = await project.startService("listen");
  await expect.poll(() => listener.stderr).toContain("unreachable");

  await up.send(files);
  await expectTheUsual("manifest", up, await project.follow((await project.noticed(up.name))[0]));
  await servers.azure.start();
  await expectTheUsual("manifest", down, await project.follow((await project.noticed(down.name))[0]));
});

test("after all that, no log, receipt or history holds a secret", async () => {
  const ids = await workflowIds(project, "WorkflowType in ('ingest', 'pickup')");
  const everything = [
    ...project.processes.flatMap(({ stdout, stderr }) => [stdout, stderr]),
    JSON.stringify(await project.db.query("select * from lading._deliveries")),
    ...(await Promise.all(ids.map((id) => historyText(project, id)))),
  ].join();
  expect([secrets.size, everything.includes("Will retry")]).toEqual([2, true]);
  for (const secret of secrets)
    expect(everything.includes(secret) || everything.includes(encodeURIComponent(secret))).toBe(false);
});
