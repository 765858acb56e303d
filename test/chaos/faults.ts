import { setTimeout as sleep } from "node:timers/promises";
import type { Cluster } from "./cluster.js";
import { keys, type Lane, type Random, type Sending } from "./lane.js";

export interface Scene {
  cluster: Cluster;
  lanes: Lane[];
  random: Random;
}

/** Longer than an activity's heartbeat timeout. */
const freezeFor = 18_000;

/** Waits for a session that is in the middle of Lading's work, so that a fault has something to hit. */
async function untilBusy({ cluster }: Scene): Promise<void> {
  const busy = "select from pg_stat_activity where application_name ~ 'chunk|publish'";
  while ((await cluster.query(busy)).length === 0) await sleep(5);
}

function withNextDelivery({ lanes, random }: Scene, interfere: (sending: Sending) => Promise<void>): Promise<void> {
  return new Promise((done) =>
    lanes[random(lanes.length)].interferences.push((sending) => interfere(sending).then(done)),
  );
}

/** Each resolves once it has really happened. */
export const faults = {
  async "kill -9 of a worker"(scene) {
    await untilBusy(scene);
    scene.cluster.worker[scene.random(2)].kill("SIGKILL");
  },
  async "kill -9 of a listener"({ cluster, random }) {
    cluster.listen[random(2)].kill("SIGKILL");
  },
  async "a frozen worker"(scene) {
    await untilBusy(scene);
    const worker = scene.cluster.worker[scene.random(2)];
    worker.kill("SIGSTOP");
    await sleep(freezeFor);
    worker.kill("SIGCONT");
  },
  "an immediate stop of Postgres": (scene) =>
    withNextDelivery(scene, async ({ writeFirstToken, firstFile }) => {
      writeFirstToken();
      await firstFile("chunks_staged > 0");
      // Makes sure that the ledger outlives the records it counts.
      await scene.cluster.query("checkpoint");
      await scene.cluster.crashPostgres();
    }),
  "a restart of Temporal": ({ cluster }) => cluster.restartTemporal(),
  "a connection cut during COPY": ({ cluster }) => cluster.proxy.cut("during COPY"),
  "a connection cut after COMMIT": ({ cluster }) => cluster.proxy.cut("after COMMIT"),
  async "repeated signals"({ cluster }) {
    for (let sent = 0; sent < 10; await sleep(20)) {
      for (const { id } of await cluster.query("select id from lading._deliveries where closed_at is null")) {
        const signal = cluster.temporal.call((client) => client.workflow.getHandle(id).signal("arrived", ["again"]));
        sent += await signal.then(
          () => 1,
          () => 0,
        );
      }
    }
  },
  "a dropped signal": (scene) =>
    withNextDelivery(scene, async ({ writeFirstToken, firstFile }) => {
      await firstFile("waiting_for is not null");
      const listeners = [...scene.cluster.listen];
      for (const listener of listeners) listener.kill("SIGSTOP");
      writeFirstToken();
      await firstFile("waiting_for is null");
      for (const listener of listeners) listener.kill("SIGCONT");
    }),
  "a file rewritten in mid-read": (scene) =>
    withNextDelivery(scene, async ({ writeFirstToken, firstFile, rewriteFirstFile }) => {
      writeFirstToken();
      await firstFile("chunks > 0");
      rewriteFirstFile();
    }),
  async "an application writing the same rows"({ cluster, lanes, random }) {
    for (const end = Date.now() + 3_000; Date.now() < end; await sleep(10)) {
      const first = random(keys);
      for (const { table } of lanes.filter((lane) => !lane.appends)) {
        await cluster.query(`update ${table} set touched = touched + 1 where id between ${first} and ${first + 50}`);
      }
    }
  },
} satisfies Record<string, (scene: Scene) => Promise<void>>;

export type FaultKind = keyof typeof faults;
