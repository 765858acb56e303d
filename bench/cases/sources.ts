import { equal } from "node:assert/strict";
import { createReadStream } from "node:fs";
import { basename } from "node:path";
import type { Location } from "../../src/domain/settings.js";
import { openStorage, type Storage } from "../../src/storage/index.js";
import { startStorageServer } from "../../test/support/storage-servers.js";
import type { Case } from "../case.js";
import { batchOf, writeBatch } from "../files.js";
import { report } from "../report.js";
import { execute, manifestOf, seconds } from "../rig.js";

async function compareWithSftp(storage: Storage, location: Location & { kind: "sftp" }, name: string): Promise<void> {
  const { user, host, port, path, privateKey } = location;
  const file = (await storage.stat(name))!;
  const own = await seconds(async () => {
    for await (const bytes of storage.read(file)) void bytes;
  });
  const options = [
    "-F",
    "none",
    "-i",
    privateKey!,
    "-P",
    `${port}`,
    "-oStrictHostKeyChecking=no",
    "-oUserKnownHostsFile=/dev/null",
  ];
  const get = (wanted: string): Promise<number> =>
    seconds(() => execute("sftp", [...options, `${user}@${host}:${path}/${wanted}`, "/dev/null"]));
  report("Reading one file over SFTP", own, "sftp, less its sign-in", (await get(name)) - (await get("manifest.xml")));
}

/** The servers run beside Postgres and the worker, and take their share of the cores. */
export const sources: Case = async ({ rig, shape, records }) => {
  const files = writeBatch(rig.data, batchOf(shape, records));
  const folder = await rig.firstLoad(shape, files);
  for (const kind of ["s3", "sftp"] as const) {
    const server = await startStorageServer(kind);
    try {
      const { location, settings, env } = await server.freshSource();
      rig.settings.sources[kind] = settings;
      Object.assign(rig.env, env);
      const table = await rig.table(shape);
      await rig.restartWorker();

      const storage = await openStorage(location);
      for (const { path } of files) {
        await storage.write(basename(path), createReadStream(path), { overwrite: true });
        await storage.write(`${basename(path)}.tok`, [], { overwrite: true });
      }
      await storage.write("manifest.xml", [Buffer.from(manifestOf(table, files))], { overwrite: true });
      if (location.kind === "sftp") await compareWithSftp(storage, location, basename(files[0]!.path));
      await storage.close();

      await rig.settle();
      report(
        `From ${kind}`,
        await seconds(() => rig.lading("run", "--source", kind, "manifest.xml")),
        "a folder",
        folder.time,
      );
      equal(await rig.checksum(table), folder.checksum);
      await rig.sql.query(`drop table ${table}`);
    } finally {
      delete rig.settings.sources[kind];
      rig.saveSettings();
      await server.close();
    }
  }
};
