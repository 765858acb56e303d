import { afterAll, beforeAll, expect, inject, test } from "vitest";
import { Metrics } from "../../src/monitoring/metrics.js";
import { queryOnce } from "../support/database.js";
import { Project, type Running } from "../support/project.js";
import { numbered } from "../support/sender.js";

let project: Project;
let url: string;
beforeAll(async () => {
  project = await Project.create({ worker: false });
  url = servedAt(await project.startService("worker", "--health", "0"));
});
afterAll(() => project.close());

const servedAt = ({ stderr }: Running): string => /"url":"(.*?)"/.exec(stderr)![1]!;

function figuresIn(text: string): Record<string, number> {
  return Object.fromEntries(
    [...text.matchAll(/^lading_(\S+) (\S+)$/gm)].map(([, name, value]) => [name, Number(value)]),
  );
}

const scrape = async (from = url) => figuresIn(await (await fetch(`${from}/metrics`)).text());

test("the metrics follow deliveries through their states, and are the same in every process", async () => {
  const feed = await project.table();
  const deliveries = (state: string) => `deliveries{feed="${feed}",state="${state}"}`;
  const oldestWaiting = 'oldest_delivery_age_seconds{state="waiting"}';
  await project.run(feed, numbered(1, 3));
  await project.run(feed, "id,v\nx,a\n");
  await project.run("Invented", numbered(1, 1));
  expect((await project.lading("check", project.send(feed, "id,v\ny,a\n"))).status).toBe(3);
  const late = await project.start(project.send(feed, { "a.csv": numbered(3, 4) }, { directory: "a", tokens: false }));

  const before = await scrape();
  expect(before).toMatchObject({
    [deliveries("published")]: 1,
    [deliveries("failed")]: 1,
    [deliveries("waiting")]: 1,
    'deliveries{feed="unknown",state="failed"}': 1,
  });
  expect(before[oldestWaiting]).toBeGreaterThan(0);

  project.write("a/a.csv.tok");
  const listener = await project.startService("listen", "--health", "127.0.0.1:0");
  await project.follow(late);
  const expected = {
    [deliveries("published")]: 2,
    [deliveries("failed")]: 1,
    [`records_total{feed="${feed}",outcome="inserted"}`]: 4,
    [`records_total{feed="${feed}",outcome="unchanged"}`]: 1,
    [`records_total{feed="${feed}",outcome="rejected"}`]: 0,
    [`bytes_total{feed="${feed}"}`]: numbered(1, 3).length + numbered(3, 4).length,
    [`delivery_duration_seconds_count{feed="${feed}"}`]: 2,
    [oldestWaiting]: 0,
  };
  expect(await scrape()).toMatchObject({ ...expected, [deliveries("waiting")]: 0 });
  expect(await scrape(servedAt(listener))).toMatchObject(expected);
});

test("a published receipt is read once, however many there are and however scrapes overlap", async () => {
  await project.db.query(
    `insert into lading._deliveries (id, arrival, task_queue, origin, check_only, runtime, start_date, state, feeds,
                                     outcomes, ended_at, closed_at)
     select n, n, 'old', '{}', false, now(), now(), 'published', '[{"name": "old"}]',
            '{"inserted": 2, "updated": 0, "unchanged": 0, "deleted": 0, "notFound": 0, "superseded": 0,
              "suppressed": 0, "rejected": 0}', now(), now()
     from generate_series(1, 6000) n`,
  );
  const inserted = (text: string) => figuresIn(text)['records_total{feed="old",outcome="inserted"}'];
  const metrics = new Metrics(project.services.db);
  expect((await Promise.all([metrics.scrape(), metrics.scrape()])).map(inserted)).toEqual([12_000, 12_000]);
  await project.db.query("delete from lading._deliveries where task_queue = 'old'");
  expect(inserted(await metrics.scrape())).toBe(12_000);
});

test("a port that is no port, or is taken, is a usage error", async () => {
  const taken = new URL(url).port;
  expect(await project.lading("listen", "--health", "70000")).toMatchObject({ status: 2 });
  const result = await project.lading("listen", "--health", taken);
  expect(result.status).toBe(2);
  expect(result.stderr).toContain(`Port ${taken} of 127.0.0.1 cannot be used (EADDRINUSE)`);
});

test("/health is on loopback, and tells of an outage and of its end", async () => {
  const health = async () => {
    const answer = await fetch(`${url}/health`);
    return { status: answer.status, ...((await answer.json()) as object) };
  };
  const database = new URL(project.db.url).pathname.slice(1);
  const allow = (allowed: boolean) =>
    queryOnce(
      inject("postgresUrl"),
      `alter database ${database} allow_connections ${allowed};
       select pg_terminate_backend(pid, 5000) from pg_stat_activity where datname = '${database}' and not ${allowed}`,
    );
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:/);
  expect(await health()).toEqual({ status: 200, healthy: true, postgres: "ok", temporal: "ok" });
  await allow(false);
  expect(await health()).toMatchObject({ status: 503, healthy: false, temporal: "ok" });
  expect((await fetch(`${url}/metrics`)).status).toBe(503);
  await allow(true);
  await expect.poll(health).toMatchObject({ status: 200 });
});
