import { expect, onTestFinished, test } from "vitest";
import { freshDatabase, queryOnce } from "../support/database.js";

test("each test database is its own, and is gone once dropped", async () => {
  const [one, other] = await Promise.all([freshDatabase(), freshDatabase()]);
  onTestFinished(() => other.drop());

  expect(await one.query("create table notes as select 'é' as note; table notes")).toEqual([{ note: "é" }]);
  expect(await other.query("select to_regclass($1) as found", ["notes"])).toEqual([{ found: null }]);

  await one.drop();
  await expect(queryOnce(one.url, "select")).rejects.toThrow(/does not exist/);
});
