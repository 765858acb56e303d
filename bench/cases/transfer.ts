import { equal } from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { renameSync, rmSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { connect } from "../../src/index.js";
import type { Case } from "../case.js";
import { report } from "../report.js";
import { execute, seconds, type Rig } from "../rig.js";

const checksumOf = async (path: string): Promise<string> => (await execute("cksum", [path])).stdout.split(" ")[0]!;

/** Both contenders write into page cache that has just been freed. A virtual machine is slow to hand out any other. */
async function makeRoom(sameSize: string): Promise<void> {
  await execute("sync");
  rmSync(sameSize);
}

/** Joins a file of random bytes from 16 pieces, by `cat` and by Lading. */
async function measure(rig: Rig, megabytes: number) {
  const [original, byCat, outbox] = [join(rig.data, "whole.bin"), join(rig.data, "cat.bin"), join(rig.data, "pieces")];
  await writeFile(original, Array<Buffer>(megabytes).fill(randomBytes(2 ** 20 - 1)));
  const split = await rig.lading("split", original, "--by", "parts", "--size", "16", "--out", outbox, "--json");
  const { pieces, TransferId } = JSON.parse(split) as { pieces: string[]; TransferId: string };
  await rig.restartWorker();
  const { databaseUrl, temporalAddress } = rig;
  const lading = await connect({ config: join(rig.folder, "lading.yaml"), databaseUrl, temporalAddress });
  const expected = await checksumOf(original);

  await makeRoom(original);
  const cat = await seconds(() => execute("sh", ["-c", 'cat "$@" > "$0"', byCat, ...pieces]));
  const flush = await seconds(() => execute("sync", [byCat]));

  await makeRoom(byCat);
  renameSync(outbox, join(rig.folder, "inbox", "pieces"));
  await lading.announce(
    "inbox",
    pieces.map((path) => `pieces/${basename(path)}.piece.json`),
  );
  const { noticedAt, endedAt } = await lading.followTransfer(TransferId);
  await lading.close();
  equal(await checksumOf(join(rig.folder, "inbox", "whole.bin")), expected);
  rig.clearFiles();
  return { time: (Date.parse(endedAt!) - Date.parse(noticedAt)) / 1000, cat, flush, memory: rig.workerPeakMemory() };
}

export const transfer: Case = async ({ rig }) => {
  const [small, large] = [await measure(rig, 256), await measure(rig, 2_048)];
  report("Joining 2 GB", large.time, "cat", large.cat);
  report("Joining 2 GB", large.time, "cat and sync", large.cat + large.flush);
  report("Joining 2 GB, the worker's peak memory", large.memory, "256 MB", small.memory, "MB");
};
