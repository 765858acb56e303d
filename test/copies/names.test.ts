import { spawnSync } from "node:child_process";
import { tmpdir } from "node:os";
import { resolve } from "node:path";
import { expect, test } from "vitest";

/** Runs where there are no settings and no database, and far from UTC. */
function name(options: Record<string, string>) {
  const args = Object.entries(options).flatMap(([option, value]) => [`--${option}`, value]);
  const where = { cwd: tmpdir(), env: { TZ: "Pacific/Auckland" }, encoding: "utf8" } as const;
  return spawnSync(process.execPath, [resolve("dist/cli/main.js"), "name", ...args], where);
}

const file = { base: "cust_001.csv", start: "2027-01-14" };

// The hashes come from coreutils: printf %s '422027-01-15 02:00:00customers' | sha1sum, and so on.
test.each([
  [
    { subscription: "42", runtime: "2027-01-15 02:00:00", payload: "customers", ...file },
    "3b30365ce7f76f35f732d6afea4078da245398d2-11405_20270114000000",
  ],
  [
    {
      subscription: "é7",
      runtime: "yesterday at noon",
      payload: "zákazníci",
      base: "顧客.csv",
      start: "2027-01-01T00:30:05+01:00",
    },
    "0eaa79d9216d7947a5cbea1594d9e531eae87db7-3ed92_20261231233005",
  ],
  [{ transaction: "42:abc:def", ...file }, "abc:def-11405_20270114000000"],
])("%j is named %s", (options, expected) => {
  expect(name(options)).toMatchObject({ status: 0, stdout: `${expected}\n` });
});

test("a name needs all three parts of its transaction ID", () => {
  expect(name({ subscription: "42", ...file })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("--runtime"),
  });
});
