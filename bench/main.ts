// npm run bench -- [CASE...] [--shape mixed|narrow|wide] [--records N] [--runs N]
import { availableParallelism } from "node:os";
import { parseArgs } from "node:util";
import type { Case } from "./case.js";
import { copies } from "./cases/copies.js";
import { formats, growth, manyFiles } from "./cases/inputs.js";
import { oldFiles, smallDeliveries } from "./cases/latency.js";
import { append, otherLoader, upserts } from "./cases/loads.js";
import { sources } from "./cases/sources.js";
import { space } from "./cases/space.js";
import { transfer } from "./cases/transfer.js";
import { printRows, reportHeader } from "./report.js";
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
  manyFiles,
  copies,
  transfer,
  space,
  growth,
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    shape: { type: "string", default: "mixed" },
    records: { type: "string", default: "2000000" },
    runs: { type: "string", default: "1" },
  },
});
const shape = shapes[values.shape as keyof typeof shapes];
const [records, runs] = [Number(values.records), Number(values.runs)];
const chosen = positionals.length > 0 ? positionals : Object.keys(cases);
if (!shape || !(records % 20 === 0) || !(runs >= 1) || chosen.some((name) => !cases[name])) {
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
    for (let run = 0; run < runs; run++) {
      await cases[name]!({ rig, shape, records });
      rig.clearFiles();
    }
    printRows();
  }
} finally {
  await rig.stop();
}
