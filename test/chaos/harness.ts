import { deepEqual, ok } from "node:assert/strict";
import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Cluster } from "./cluster.js";
import { faults, type FaultKind } from "./faults.js";
import { Lane, type Random } from "./lane.js";

export interface ChaosOptions {
  seed: number;
  /** How many to inject. Every kind comes once before any comes twice. */
  count: number;
  kinds?: FaultKind[];
  /** Runs a build that does not recount its staged records, to show that the harness can fail. */
  withoutRecount?: boolean;
  say?: (line: string) => void;
}

function seeded(seed: number): Random {
  let state = (seed * 48_271 + 11) % 2_147_483_647;
  return (below) => Math.floor(((state = (state * 48_271) % 2_147_483_647) / 2_147_483_647) * below);
}

function buildWithoutRecount(folder: string): string {
  cpSync("dist", join(folder, "dist"), { recursive: true });
  for (const name of ["package.json", "node_modules"]) symlinkSync(resolve(name), join(folder, name));
  const file = join(folder, "dist/postgres/publish/settle.js");
  const [code, guard] = [readFileSync(file, "utf8"), "!tables.every(accountsForEveryRecord)"];
  ok(code.includes(guard), "the guard has moved");
  writeFileSync(file, code.replace(guard, "false"));
  return join(folder, "dist/cli/main.js");
}

/** Fails at the first thing that differs from the model. The seed fixes the records and the faults, not their timing. */
export async function chaos({
  seed,
  count,
  kinds = Object.keys(faults) as FaultKind[],
  withoutRecount,
  say,
}: ChaosOptions) {
  const cluster = new Cluster();
  const lanes = ["a", "b", "c"].map((name, at) => new Lane(cluster, `lane${name}`, at === 2, seeded(seed * 10 + at)));
  const random = seeded(seed);
  const injected: Record<string, number> = {};
  const phase = { sending: true, reading: true };

  const inject = async () => {
    const underWay = new Map<FaultKind, Promise<void>>();
    const deck: FaultKind[] = [];
    for (let dealt = 1; dealt <= count && phase.sending; dealt++) {
      if (deck.length === 0) deck.push(...kinds);
      const [kind] = deck.splice(random(deck.length), 1);
      await Promise.all([sleep(random(3_000)), underWay.get(kind)]);
      const fault = faults[kind]({ cluster, lanes, random }).then(() => {
        injected[kind] = (injected[kind] ?? 0) + 1;
        say?.(`${dealt}/${count} ${kind}`);
      });
      fault.catch(() => {});
      underWay.set(kind, fault);
    }
    await Promise.all(underWay.values());
    phase.sending = false;
  };
  const send = async (lane: Lane) => {
    while (phase.sending) await lane.sendNext();
    await lane.checkEnding();
  };
  const read = async (lane: Lane) => {
    while (phase.reading) await lane.read().then(() => sleep(30));
  };

  await cluster.start(
    withoutRecount ? buildWithoutRecount(cluster.folder) : resolve("dist/cli/main.js"),
    Object.assign({}, ...lanes.map((lane) => lane.feeds)),
  );
  let failed = true;
  try {
    for (const lane of lanes) await lane.createTable();
    await Promise.race([Promise.all([inject(), ...lanes.map(send)]), ...lanes.map(read)]);
    deepEqual(await cluster.query("select tablename from pg_tables where tablename like '\\_staged%'"), []);
    failed = false;
  } finally {
    phase.sending = phase.reading = false;
    const keepFiles = failed && say !== undefined;
    if (keepFiles) say(`The processes' log is in ${cluster.log}`);
    await cluster.stop({ keepFiles });
  }

  const counts = lanes.flatMap((lane) => lane.model.counts);
  const records = counts.reduce((total, { read }) => total + read, 0);
  return { injected, deliveries: counts.length, records, reads: lanes.reduce((total, lane) => total + lane.reads, 0) };
}
