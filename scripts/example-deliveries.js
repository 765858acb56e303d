// Plays the sender in `npm start`: made-up customers, the same on every run.
import { Buffer } from "node:buffer";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

const header = "customer_id,name,email,country,credit_limit,signed_up_on,updated_at";
const countries = ["AU", "BR", "CA", "DE", "FR", "GB", "IN", "JP", "US"];

let seed = 1300;
const randomBelow = (limit) => (seed = (seed * 48_271) % 2_147_483_647) % limit;
const range = (first, count, step = 1) => Array.from({ length: count }, (_, index) => first + index * step);

function customer(id) {
  const signedUpOn = new Date(Date.UTC(2020, 0, 1 + randomBelow(2000))).toISOString().slice(0, 10);
  const creditLimit = (randomBelow(1_000_000) / 100).toFixed(2);
  const country = countries[randomBelow(countries.length)];
  const updatedAt = "2026-01-15T02:00:00Z";
  return [
    id,
    `Example Customer ${id}`,
    `customer${id}@example.com`,
    country,
    creditLimit,
    signedUpOn,
    updatedAt,
  ].join();
}

function delivery(processType, header, recordsOfFiles) {
  const files = recordsOfFiles.map((records, index) => ({
    name: `${processType}_example_${String(index).padStart(3, "0")}.csv`,
    text: [header, ...records, ""].join("\n"),
    recordCount: records.length,
  }));
  return { processType, manifest: `${processType}_example.xml`, files };
}

export const exampleDeliveries = [
  delivery("CustomerDataIngest", header, [range(1, 700).map(customer), range(701, 600).map(customer)]),
  // The last two were never customers, which the receipt shows as notFound.
  delivery("CustomerDataPurge", "customer_id", [[...range(50, 26, 50), 9001, 9002]]),
];

export function writeFilesAndManifest({ processType, manifest, files }, inbox) {
  for (const { name, text } of files) writeFileSync(join(inbox, name), text);
  const entries = files.map(
    ({ name, text, recordCount }) =>
      `<file><name>${name}</name><size>${Buffer.byteLength(text)}</size><recordCount>${recordCount}</recordCount></file>`,
  );
  writeFileSync(
    join(inbox, manifest),
    `<?xml version="1.0"?>
<manifest>
  <processType>${processType}</processType>
  <totalRecordCount>${files.reduce((total, file) => total + file.recordCount, 0)}</totalRecordCount>
  <files>
    ${entries.join("\n    ")}
  </files>
</manifest>
`,
  );
}

export function writeTokens({ files }, inbox) {
  for (const { name } of files) writeFileSync(join(inbox, `${name}.tok`), "");
}
