import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, rm, utimes, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { openStorage, Storages } from "../../src/storage/index.js";
import { collect, keep, put, textAt } from "./files.js";

async function freshFolder(parent = tmpdir()): Promise<string> {
  const folder = await mkdtemp(join(parent, "lading-folder-"));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  return folder;
}

test("a small file is read into a small buffer", async () => {
  const storage = await openStorage({ kind: "folder", path: await freshFolder() });
  const [buffer] = await collect(storage.read(await put(storage, "a")));
  expect(buffer!.buffer.byteLength).toBeLessThanOrEqual(Buffer.poolSize);
});

test.runIf(existsSync("/dev/shm"))("a move to another file system keeps the bytes and the time", async () => {
  const [here, there] = [await freshFolder(), await freshFolder("/dev/shm")];
  const storage = await openStorage({ kind: "folder", path: "/" });
  const [from, to] = [`${here.slice(1)}/a`, `${there.slice(1)}/archive/a`];
  const send = async () => {
    await writeFile(`/${from}`, "text");
    await utimes(`/${from}`, 1_700_000_000.5, 1_700_000_000.5);
    return (await storage.stat(from))!;
  };

  expect(await storage.move(await send(), to, keep)).toBe("done");
  expect(await storage.stat(to)).toMatchObject({ modifiedAt: 1_700_000_000_500 });
  expect(await textAt(storage, to)).toBe("text");
  // As after a crash between the copy and the removal.
  expect(await storage.move(await send(), to, keep)).toBe("done");
  expect([await readdir(here), await readdir(join(there, "archive"))]).toEqual([[], ["a"]]);
});

test("a watch follows folders as they come and go, the source's own included", async () => {
  const root = join(await freshFolder(), "inbox");
  const storage = await openStorage({ kind: "folder", path: root });
  onTestFinished(() => storage.close());
  const onChange = vi.fn();
  storage.watch!(onChange, {});

  for (const removed of ["in", "", "in/deep"]) {
    await mkdir(join(root, "in/deep"), { recursive: true });
    // Making the folders causes a few calls at most. Only a watch on the deepest one can cause so many.
    onChange.mockClear();
    await expect
      .poll(() => writeFile(join(root, "in/deep/a"), "text").then(() => onChange.mock.calls.length))
      .toBeGreaterThan(6);
    await rm(join(root, removed), { recursive: true });
  }
});

test("Storages opens each location once", async () => {
  const storages = new Storages();
  const first = await storages.get({ kind: "folder", path: "/one" });
  expect(await storages.get({ path: "/one", kind: "folder" })).toBe(first);
  expect(await storages.get({ kind: "folder", path: "/other" })).not.toBe(first);
  await storages.close();
});
