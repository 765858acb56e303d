import { expect, test } from "vitest";
import { parseSettings } from "../../src/config/index.js";

const withLake = (url: string) =>
  parseSettings(
    { sources: { inbox: { url: "./inbox" } }, feeds: { A: { table: "a", copyTo: { url, subscriptionId: "1" } } } },
    "/data",
  );

test("a lake may lie beside a source, and not where its listener looks", () => {
  expect(() => withLake("./inbox/lake")).toThrow("inside source inbox");
  for (const url of ["./inbox-lake", "./inbox/archive/lake"])
    expect(withLake(url).feeds.get("A")?.copyTo).toBeDefined();
});
