// npm run chaos -- [--seed N] [--faults N] [--without-recount]
import { parseArgs } from "node:util";
import { chaos } from "./harness.js";

const { values } = parseArgs({
  options: {
    seed: { type: "string", default: "1" },
    faults: { type: "string", default: "200" },
    "without-recount": { type: "boolean" },
  },
});

const { injected, deliveries, records, reads } = await chaos({
  seed: Number(values.seed),
  count: Number(values.faults),
  withoutRecount: values["without-recount"],
  say: console.error,
});
console.table(injected);
console.log(`${deliveries} deliveries of ${records} records match the model, and so did all ${reads} reads meanwhile.`);
