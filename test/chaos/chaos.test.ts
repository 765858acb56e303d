import { expect, test } from "vitest";
import { faults } from "./faults.js";
import { chaos } from "./harness.js";

const kinds = Object.keys(faults);

test("one fault of each kind loses, doubles and exposes nothing", { timeout: 400_000 }, async () => {
  const { injected, deliveries } = await chaos({ seed: 7, count: kinds.length });
  expect(Object.keys(injected).sort()).toEqual(kinds.sort());
  expect(deliveries).toBeGreaterThanOrEqual(3);
});

test("the harness notices when a guard is taken out", async () => {
  const run = chaos({ seed: 7, count: 1, kinds: ["an immediate stop of Postgres"], withoutRecount: true });
  await expect(run).rejects.toThrow(/is not what its first \d+ deliveries add up to/);
});
