import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";
import { scratchFolder } from "../support/scratch.js";
import { packagesLoadedBy } from "./loaded-packages.js";

test("--help loads only the parser of the command line", async () => {
  expect(await packagesLoadedBy("dist/cli/main.js", "--help")).toEqual(["commander"]);
});

test("importing the library loads neither Temporal nor a cloud's SDK", async () => {
  const loaded = await packagesLoadedBy("dist/index.js");
  expect(loaded).toContain("pg");
  expect(loaded.filter((name) => /^@(temporalio|aws|azure)|^(ssh2|openpgp)/.test(name))).toEqual([]);
});

test("the library's types compile with no other package at hand, and with every check on", () => {
  const folder = scratchFolder();
  const isTypes = (path: string) => !/\.(js|json)$/.test(path);
  cpSync("dist", join(folder, "node_modules/lading/dist"), { recursive: true, filter: isTypes });
  cpSync("package.json", join(folder, "node_modules/lading/package.json"));
  const file = join(folder, "user.mts");
  writeFileSync(
    file,
    `import { connect, LadingError, type Receipt } from "lading";
     const lading = await connect({ config: "lading.yaml" });
     const receipt: Receipt = await lading.follow((await lading.start("a.xml")).id);
     if (receipt.error) throw new LadingError(receipt.error.code, receipt.error.message);
     // @ts-expect-error
     await connect({ config: "lading.yaml", settings: {} });`,
  );
  const options = { strict: true, types: [], module: ts.ModuleKind.NodeNext, target: ts.ScriptTarget.ES2022 };
  const faults = ts.getPreEmitDiagnostics(ts.createProgram([file], { ...options, skipDefaultLibCheck: true }));
  expect(faults.map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, "\n"))).toEqual([]);
});
