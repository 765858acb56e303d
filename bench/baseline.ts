import type { DataFile } from "./files.js";
import { execute, seconds, type Rig } from "./rig.js";
import type { Shape } from "./shapes.js";

// What a careful engineer scripts in psql.

function psql(rig: Rig, ...commands: string[]): Promise<unknown> {
  return execute("psql", [
    rig.databaseUrl,
    "-qXv",
    "ON_ERROR_STOP=1",
    ...commands.flatMap((command) => ["-c", command]),
  ]);
}

/** Two parallel `\copy` into an unlogged table, and then one statement. Gives the seconds. */
async function stageAnd(rig: Rig, columns: string, files: DataFile[], statement: string): Promise<number> {
  const copies = (half: number): string[] =>
    files.filter((_, at) => at % 2 === half).map(({ path }) => `\\copy staged from '${path}' csv header`);
  await rig.settle();
  return seconds(async () => {
    await psql(rig, `create unlogged table staged (${columns})`);
    await Promise.all([psql(rig, ...copies(0)), psql(rig, ...copies(1))]);
    await psql(rig, statement, "drop table staged");
  });
}

export function psqlUpsert(rig: Rig, shape: Shape, table: string, files: DataFile[]): Promise<number> {
  const assignments = shape.columns.slice(1).map(([name]) => `${name} = excluded.${name}`);
  const upsert = `insert into ${table} select * from staged on conflict (id) do update set ${assignments}`;
  return stageAnd(rig, `like ${table}`, files, upsert);
}

export function psqlAppend(rig: Rig, table: string, files: DataFile[]): Promise<number> {
  return stageAnd(rig, `like ${table}`, files, `insert into ${table} select * from staged`);
}

export function psqlPurge(rig: Rig, shape: Shape, table: string, files: DataFile[]): Promise<number> {
  const purge = `analyze staged; delete from ${table} t using staged s where t.id = s.id`;
  return stageAnd(rig, shape.columns[0]!.join(" "), files, purge);
}

/** Undefined where pgloader is not installed. */
export async function pgloader(rig: Rig, table: string, files: DataFile[]): Promise<number | undefined> {
  if (!(await execute("pgloader", ["--version"]).catch(() => false))) return undefined;
  const target = `${rig.databaseUrl}?tablename=${table}`;
  const options = ["skip header = 1", "fields terminated by ','", "fields escaped by double-quote"].flatMap((one) => [
    "--with",
    one,
  ]);
  await rig.settle();
  return seconds(async () => {
    for (const { path } of files)
      await execute("pgloader", ["-q", "-D", rig.data, "--type", "csv", ...options, path, target]);
  });
}
