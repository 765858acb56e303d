import { execFileSync } from "node:child_process";
import { appendFile, link, mkdir, readdir, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { openStorage, type Storage } from "../../src/storage/index.js";
import { startFolder, startSshd, type ServerOf } from "../support/storage-servers.js";
import { bytesOf, failure, keep, megabyte, pathsIn, put, textAt } from "./files.js";

describe.each([
  ["folder", startFolder],
  ["sftp", startSshd],
] as const)("what a file system adds to the contract: %s", (_, start) => {
  let server: ServerOf<"folder"> | ServerOf<"sftp">;
  let storage: Storage;
  let root: string;
  let outside: string;

  beforeAll(async () => void (server = await start()));
  afterAll(() => server.close());
  beforeEach(async () => {
    const { location } = await server.freshSource();
    root = location.path;
    outside = (await server.freshSource()).location.path;
    storage = await openStorage(location);
  });
  afterEach(() => storage.close());

  test("a link that leads out is never followed", async () => {
    await writeFile(join(outside, "secret"), "secret");
    await symlink(join(outside, "secret"), join(root, "file"));
    await symlink(outside, join(root, "folder"));
    const own = await put(storage, "own");

    for (const path of ["file", "folder/secret", "folder/new/file"]) {
      await expect(storage.stat(path)).rejects.toMatchObject(failure("unsafe-path"));
      await expect(bytesOf(storage, { ...own, path })).rejects.toMatchObject(failure("unsafe-path"));
      await expect(put(storage, path)).rejects.toMatchObject(failure("unsafe-path"));
      await expect(storage.move(own, path, keep)).rejects.toMatchObject(failure("unsafe-path"));
      await expect(storage.remove({ ...own, path })).rejects.toMatchObject(failure("unsafe-path"));
    }
    await expect(pathsIn(storage, "folder")).rejects.toMatchObject(failure("unsafe-path"));
    expect(await pathsIn(storage)).toEqual(["own"]);
    expect(await readdir(outside)).toEqual(["secret"]);
  });

  test("a link that stays inside works, and moving it leaves the file behind it", async () => {
    await put(storage, "data/a", "text");
    await mkdir(join(root, "in"));
    await symlink("../data", join(root, "in/folder"));
    await symlink("../data/a", join(root, "in/file"));
    expect(await pathsIn(storage, "in")).toEqual(["in/file", "in/folder/a"]);
    expect(await textAt(storage, "in/folder/a")).toBe("text");

    expect(await storage.move((await storage.stat("in/file"))!, "archive/1/file", keep)).toBe("done");
    expect(await pathsIn(storage)).toEqual(["archive/1/file", "data/a"]);
    expect(await textAt(storage, "archive/1/file")).toBe("text");
  });

  test("a listing shows each folder once, and only regular files", async () => {
    await put(storage, "data/a");
    await put(storage, "archive/1/b");
    const links = { "data/up": "..", alias: "data", old: "archive/1", loop: "loop", dangling: "nowhere" };
    for (const [name, target] of Object.entries(links)) await symlink(target, join(root, name));
    execFileSync("mkfifo", [join(root, "pipe")]);

    expect(await pathsIn(storage, "", { skip: (folder) => folder === "archive" })).toEqual(["data/a"]);
    for (const path of ["pipe", "loop", "dangling"]) expect(await storage.stat(path)).toBeUndefined();
  });

  test("a file that changes in place while it is read fails the read", async () => {
    const file = await put(storage, "a", Buffer.alloc(3 * megabyte));
    const reading = async () => {
      for await (const buffer of storage.read(file)) await appendFile(join(root, "a"), buffer.subarray(0, 1));
    };
    await expect(reading()).rejects.toMatchObject(failure("file-changed"));
  });

  test("a move keeps the version", async () => {
    const file = await put(storage, "a");
    await storage.move(file, "b", keep);
    expect(await storage.stat("b")).toEqual({ ...file, path: "b" });
  });

  test("an interrupted move is finished, but a link to the file is not taken for its copy", async () => {
    const file = await put(storage, "a");
    await symlink("a", join(root, "alias"));
    expect(await storage.move(file, "alias", keep)).toBe("occupied");
    await link(join(root, "a"), join(root, "b"));
    expect(await storage.move(file, "b", keep)).toBe("done");
    expect(await pathsIn(storage)).toEqual(["b"]);
  });
});
