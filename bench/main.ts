// npm run bench -- [CASE...] [--shape mixed|narrow|wide] [--records N]
import { readdirSync, rmSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { reportHeader, type Case } from "./case.js";
import { formats, growth } from "./cases/inputs.js";
import { oldFiles, smallDeliveries } from "./cases/latency.js";
import { append, otherLoader, upserts } from "./cases/loads.js";
import { sources } from "./cases/sources.js";
import { space } from "./cases/space.js";
import { Rig } from "./rig.js";
import { shapes } from "./shapes.js";

const cases: Record<string, Case> = {
  upserts,
  append,
  pgloader: otherLoader,
  formats,
  sources,
  smallDeliveries,
  oldFiles,
  space,
  growth,
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { shape: { type: "string", default: "mixed" }, records: { type: "string", default: "2000000" } },
});
const shape = shapes[values.shape as keyof typeof shapes];
const records = Number(values.records);
const chosen = positionals.length > 0 ? positionals : Object.keys(cases);
if (!shape || !(records % 20 === 0) || chosen.some((name) => !cases[name])) {
  console.error(
    `Cases: ${Object.keys(cases).join(", ")}. Shapes: ${Object.keys(shapes).join(", ")}. Records: a multiple of 20.`,
  );
  process.exit(2);
}

const rig = new Rig();
try {
  await rig.start();
  const { rows } = await rig.sql.query("show server_version");
  const machine = `Postgres ${rows[0].server_version}, Node ${process.version}, ${availableParallelism()} cores`;
  console.log(`${records.toLocaleString("en")} ${values.shape} records; ${machine}\n\n${reportHeader}`);
  for (const name of chosen) {
    await cases[name]!({ rig, shape, records });
    for (const file of readdirSync(rig.data)) rmSync(join(rig.data, file), { recursive: true });
    rmSync(join(rig.folder, "inbox", "archive"), { recursive: true, force: true });
  }
} finally {
  await rig.stop();
}
