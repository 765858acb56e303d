import { randomBytes } from "node:crypto";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from "vitest";
import type { Location } from "../../src/domain/settings.js";
import { isPartialUpload } from "../../src/domain/paths.js";
import { openStorage, type Storage } from "../../src/storage/index.js";
import { startStorageServer, storageKinds, type StorageServer } from "../support/storage-servers.js";
import { bytesOf, collect, failure, keep, megabyte, overwrite, pathsIn, put, textAt } from "./files.js";

/** More than one part of an upload, and more than the buffers between a server and a reader hold. */
const large = randomBytes(20 * megabyte + 17);

describe.each(storageKinds)("%s", (kind) => {
  let server: StorageServer;
  let location: Location;
  let storage: Storage;

  beforeAll(async () => void (server = await startStorageServer(kind)));
  afterAll(() => server.close());
  beforeEach(async () => {
    ({ location } = await server.freshSource());
    storage = await openStorage(location);
  });
  afterEach(() => storage.close());

  describe("list and stat", () => {
    test("agree with write on every file's version", async () => {
      const written = [await put(storage, "a.csv", "12345"), await put(storage, "in/a.csv.tok", "")];
      const listed = await collect(storage.list("", { recursive: true }));
      expect(listed.sort((a, b) => a.path.localeCompare(b.path))).toEqual(written);
      expect([await storage.stat("a.csv"), await storage.stat("in/a.csv.tok")]).toEqual(written);
      expect(written.map(({ size }) => size)).toEqual([5, 0]);
      expect(Math.abs(written[0]!.modifiedAt - Date.now())).toBeLessThan(600_000);
    });

    test("keep to the directory, the depth and the folders asked for", async () => {
      for (const path of ["top", "in/a", "in/deep/b", "inbox/c", "archive/1/d"]) await put(storage, path);
      expect(await pathsIn(storage, "", { recursive: false })).toEqual(["top"]);
      expect(await pathsIn(storage, "in", { recursive: false })).toEqual(["in/a"]);
      expect(await pathsIn(storage, "in")).toEqual(["in/a", "in/deep/b"]);
      const skip = (folder: string) => folder === "archive" || folder === "in/deep";
      expect(await pathsIn(storage, "", { skip })).toEqual(["in/a", "inbox/c", "top"]);
      expect(await pathsIn(storage, "archive", { skip })).toEqual(["archive/1/d"]);
    });

    test("find nothing where there is no file", async () => {
      await put(storage, "in/a");
      for (const path of ["", "missing", "missing/too", "in", "in/a/b"])
        expect(await storage.stat(path)).toBeUndefined();
      for (const directory of ["missing/too", "in/a"]) expect(await pathsIn(storage, directory)).toEqual([]);
    });

    test("fail as unreachable where the source itself is missing", async () => {
      const elsewhere = { path: "/no/such/source", bucket: "missing", container: "missing" };
      const missing = await openStorage({ ...location, ...elsewhere });
      await expect(missing.stat("a")).rejects.toMatchObject(failure("unreachable"));
      await expect(pathsIn(missing)).rejects.toMatchObject(failure("unreachable"));
      await expect(put(missing, "a")).rejects.toMatchObject(failure("unreachable"));
      await missing.close();
    });
  });

  test.each(["with space+plus.csv", "é ü/日本語.csv", "100%25 &=?#;'(x)<y>*.csv"])(
    "handles the name %s",
    async (path) => {
      const file = await put(storage, path);
      expect(await collect(storage.list("", { recursive: true }))).toEqual([file]);
      expect(await storage.move(file, `done/${path}`, keep)).toBe("done");
      expect(await textAt(storage, `done/${path}`)).toBe(path);
      expect(await pathsIn(storage)).toEqual([`done/${path}`]);
    },
  );

  test("refuses a path that climbs out", async () => {
    const file = await put(storage, "a");
    await expect(storage.stat("../a")).rejects.toMatchObject(failure("unsafe-path"));
    await expect(put(storage, "../a")).rejects.toMatchObject(failure("unsafe-path"));
    await expect(storage.move(file, "../a", keep)).rejects.toMatchObject(failure("unsafe-path"));
  });

  describe("read", () => {
    test("gives a range, cut to the file", async () => {
      const file = await put(storage, "digits", "0123456789");
      const text = async (start: number, end: number) => (await bytesOf(storage, file, { start, end })).toString();
      expect([await text(2, 5), await text(8, 99), await text(4, 4), await text(10, 12)]).toEqual([
        "234",
        "89",
        "",
        "",
      ]);
      expect(await bytesOf(storage, await put(storage, "empty", ""))).toHaveLength(0);
    });

    test.each(["", "old"])("fails once the version holding %j is replaced or removed", async (content) => {
      const old = await put(storage, "a", content);
      const newer = await put(storage, "a", "newer");
      await expect(bytesOf(storage, old)).rejects.toMatchObject(failure("file-changed"));
      await storage.remove(newer);
      await expect(bytesOf(storage, newer)).rejects.toMatchObject(failure("file-changed"));
    });
  });

  describe("write", () => {
    test("streams a file that nobody sees until it is whole, and that reads back in concurrent ranges", async () => {
      async function* pieces() {
        for (let start = 0; start < large.length; start += 700_001) yield large.subarray(start, start + 700_001);
        expect((await pathsIn(storage)).filter((path) => !isPartialUpload(path))).toEqual([]);
      }
      const file = (await storage.write("in/large", pieces(), keep))!;
      expect(await storage.stat("in/large")).toEqual(file);
      const starts = [0, 1, 2].map((index) => index * 7_000_003);
      const ranges = await Promise.all(
        starts.map((start) => bytesOf(storage, file, { start, end: start + 7_000_003 })),
      );
      expect(Buffer.concat(ranges).equals(large)).toBe(true);
    });

    test("overwrites only when asked", async () => {
      await put(storage, "a", "first");
      expect(await storage.write("a", [Buffer.from("second")], keep)).toBeUndefined();
      expect(await storage.write("a", [large.subarray(0, 9 * megabyte)], keep)).toBeUndefined();
      expect(await textAt(storage, "a")).toBe("first");
      await put(storage, "a", "third!");
      expect(await textAt(storage, "a")).toBe("third!");
      expect(await pathsIn(storage)).toEqual(["a"]);
    });

    test("lets one of several rivals win", async () => {
      const texts = ["a", "bb", "ccc", "dddd"];
      const results = await Promise.all(texts.map((text) => storage.write("new/lock", [Buffer.from(text)], keep)));
      const content = await textAt(storage, "new/lock");
      expect(texts.filter((_, index) => results[index])).toEqual([content]);
    });

    test("leaves nothing behind, and passes the error on, when its bytes fail", async () => {
      const broken = new Error("the producer failed");
      function* pieces() {
        yield large.subarray(0, 9 * megabyte);
        throw broken;
      }
      await expect(storage.write("a", pieces(), overwrite)).rejects.toBe(broken);
      expect(await pathsIn(storage)).toEqual([]);
    });
  });

  describe("move and remove", () => {
    test("take the version given, once", async () => {
      const [a, b] = [await put(storage, "a"), await put(storage, "b", "")];
      const dispose = async () => [await storage.move(a, "archive/1/a", keep), await storage.remove(b)];
      expect(await dispose()).toEqual(["done", "done"]);
      expect(await dispose()).toEqual(["gone", "gone"]);
      expect(await pathsIn(storage)).toEqual(["archive/1/a"]);
      expect(await textAt(storage, "archive/1/a")).toBe("a");
    });

    test("survive rival attempts at one move", async () => {
      const file = await put(storage, "a");
      const disposals = await Promise.all([1, 2, 3].map(() => storage.move(file, "archive/a", keep)));
      expect(disposals).toContain("done");
      expect(await pathsIn(storage)).toEqual(["archive/a"]);
      expect(await textAt(storage, "archive/a")).toBe("a");
    });

    test("leave a newer version alone", async () => {
      const old = await put(storage, "a", "old");
      await put(storage, "a", "newer");
      expect([await storage.move(old, "b", overwrite), await storage.remove(old)]).toEqual(["changed", "changed"]);
      expect(await pathsIn(storage)).toEqual(["a"]);
    });

    test("tell a token that was sent again from the first", async () => {
      const first = await put(storage, "a.tok", "");
      await expect.poll(async () => (await put(storage, "a.tok", "")).version).not.toBe(first.version);
      expect(await storage.remove(first)).toBe("changed");
    });

    test("replace another file only when asked, and never lose a file to itself", async () => {
      const file = await put(storage, "a", "mine");
      await put(storage, "b", "hers");
      expect(await storage.move(file, "b", keep)).toBe("occupied");
      expect(await storage.move(file, "a", overwrite)).toBe("occupied");
      expect([await textAt(storage, "a"), await textAt(storage, "b")]).toEqual(["mine", "hers"]);
      expect(await storage.move(file, "b", overwrite)).toBe("done");
      expect([await textAt(storage, "a"), await textAt(storage, "b")]).toEqual([undefined, "mine"]);
    });
  });

  test("an outage in mid-read is unreachable, and the read can go on after it", async () => {
    const file = await put(storage, "large", large);
    const received: Buffer[] = [];
    const reading = (async () => {
      for await (const buffer of storage.read(file)) if (received.push(buffer) === 1) await server.stop();
    })();
    // A local file that is open outlives its path.
    if (kind === "folder") await reading;
    else await expect(reading).rejects.toMatchObject(failure("unreachable"));
    await expect(storage.stat("large")).rejects.toMatchObject(failure("unreachable"));
    await expect(pathsIn(storage)).rejects.toMatchObject(failure("unreachable"));

    await server.start();
    const head = Buffer.concat(received);
    const tail = await bytesOf(storage, file, { start: head.length, end: file.size });
    expect(Buffer.concat([head, tail]).equals(large)).toBe(true);
  });
});
