import { statSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import type { Case } from "../case.js";
import { batchOf, writeBatch } from "../files.js";
import { report } from "../report.js";

const megabytes = (bytes: number): number => bytes / 2 ** 20;

/** What a delivery needs of the server's disk, against the size of its CSV files. */
export const space: Case = async ({ rig, shape, records }) => {
  const number = async (query: string): Promise<number> =>
    Number((await rig.sql.query(`select (${query}) as n`)).rows[0].n);
  const walPosition = (): Promise<number> => number("pg_current_wal_lsn() - '0/0'");
  const table = await rig.table(shape);

  for (const [revision, name] of ["a first load", "every record changed"].entries()) {
    const files = writeBatch(rig.data, batchOf(shape, records / 4, revision));
    const size = megabytes(files.reduce((total, { path }) => total + statSync(path).size, 0));
    await rig.settle();
    const before = await walPosition();
    let staged = 0;
    const run = rig.lading("run", `${rig.drop(table, files)}/manifest.xml`);
    while (await Promise.race([run.then(() => false), setTimeout(100, true)])) {
      staged = Math.max(
        staged,
        await number("select sum(pg_table_size(oid)) from pg_class where relname like '\\_staged%'"),
      );
    }
    if (revision === 0) report("Staging table", megabytes(staged), "its CSV", size, "MB");
    report(`WAL of ${name}`, megabytes((await walPosition()) - before), "its CSV", size, "MB");
  }
  await rig.sql.query(`drop table ${table}`);
};
