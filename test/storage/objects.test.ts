import { randomBytes } from "node:crypto";
import { ContainerClient, ContainerSASPermissions } from "@azure/storage-blob";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { openStorage } from "../../src/storage/index.js";
import { ObjectStorage } from "../../src/storage/objects/object-storage.js";
import { clientFor } from "../../src/storage/s3/client.js";
import { S3Store } from "../../src/storage/s3/s3-store.js";
import { startAzurite, startMinio, type ServerOf } from "../support/storage-servers.js";
import { bytesOf, collect, failure, keep, megabyte, pathsIn, put, textAt } from "./files.js";

describe("S3", () => {
  let minio: ServerOf<"s3">;
  beforeAll(async () => void (minio = await startMinio()));
  afterAll(() => minio.close());

  test("lists in pages, with no request per file or folder, and does not page through a skipped folder", async () => {
    const { location } = await minio.freshSource();
    const store = new S3Store(location);
    const storage = new ObjectStorage(store, location.prefix);
    const archived = Array.from({ length: 40 }, (_, index) => `archive/${index}/a`);
    const wanted = ["a", ...Array.from({ length: 12 }, (_, index) => `in/${index}/a`), "z"].sort();
    await Promise.all([...archived, ...wanted].map((path) => put(storage, path)));

    let requests = 0;
    store["client"].middlewareStack.add((next) => (request) => {
      requests++;
      return next({ ...request, input: { ...request.input, MaxKeys: 10 } });
    });
    expect(await pathsIn(storage)).toHaveLength(54);
    expect(requests).toBe(6);
    requests = 0;
    expect(await pathsIn(storage, "", { skip: (folder) => folder === "archive" })).toEqual(wanted);
    expect(requests).toBe(4);
  });

  test("moves in parts an object that is too large for one copy", async () => {
    const { location } = await minio.freshSource();
    const storage = new ObjectStorage(new S3Store(location, 5 * megabyte), location.prefix);
    const bytes = randomBytes(11 * megabyte);
    expect(await storage.move(await put(storage, "a é+", bytes), "b", keep)).toBe("done");
    const [moved, ...others] = await collect(storage.list("", { recursive: true }));
    expect([moved!.path, others]).toEqual(["b", []]);
    expect(moved!.version).toMatch(/-3$/);
    expect((await bytesOf(storage, moved!)).equals(bytes)).toBe(true);
  });

  test("finishes a move that stopped after its copy", async () => {
    const storage = await openStorage((await minio.freshSource()).location);
    const file = await put(storage, "a", "text");
    await put(storage, "b", "text");
    expect(await storage.move(file, "b", keep)).toBe("done");
    expect(await pathsIn(storage)).toEqual(["b"]);
  });

  test("takes the endpoint from the environment, and leaves out folder markers", async () => {
    const { endpoint, ...location } = (await minio.freshSource()).location;
    vi.stubEnv("AWS_ENDPOINT_URL_S3", endpoint);
    onTestFinished(() => void vi.unstubAllEnvs());
    await clientFor(location).putObject({
      Bucket: location.bucket,
      Key: `${location.prefix}/in/`,
      Body: Buffer.alloc(0),
    });
    const storage = await openStorage(location);
    await put(storage, "in/a");
    expect(await pathsIn(storage)).toEqual(["in/a"]);
  });

  test("a wrong key is access-denied, and is not shown", async () => {
    const { location } = await minio.freshSource();
    vi.stubEnv("AWS_SECRET_ACCESS_KEY", "hunter2");
    onTestFinished(() => void vi.unstubAllEnvs());
    const storage = await openStorage(location);
    await expect(storage.stat("a")).rejects.toMatchObject(failure("access-denied"));
    await expect(pathsIn(storage)).rejects.toThrow(
      `Access to s3://${location.bucket}/landing/zone was refused: the server answered 403 SignatureDoesNotMatch. Check`,
    );
  });
});

describe("Azure", () => {
  let azurite: ServerOf<"azure">;
  beforeAll(async () => void (azurite = await startAzurite()));
  afterAll(() => azurite.close());

  async function freshContainer() {
    const { location } = await azurite.freshSource();
    return { location, container: new ContainerClient(location.connectionString!, location.container) };
  }

  async function openWithSas(permissions: string) {
    const { location, container } = await freshContainer();
    const expiresOn = new Date(Date.now() + 3_600_000);
    const url = new URL(
      await container.generateSasUrl({ permissions: ContainerSASPermissions.parse(permissions), expiresOn }),
    );
    const endpoint = `${url.origin}/${location.account}`;
    return openStorage({ ...location, connectionString: undefined, endpoint, sas: url.search });
  }

  test("Data Lake's folder markers are not files", async () => {
    const { location, container } = await freshContainer();
    await container.uploadBlockBlob(`${location.prefix}/in`, "", 0, { metadata: { Hdi_IsFolder: "true" } });
    const storage = await openStorage(location);
    await put(storage, "in/a");
    expect(await pathsIn(storage)).toEqual(["in/a"]);
    expect(await pathsIn(storage, "", { recursive: false })).toEqual([]);
    expect(await storage.stat("in")).toBeUndefined();
  });

  test("lists in pages, around a skipped folder", async () => {
    const { location } = await freshContainer();
    const storage = await openStorage(location);
    const wanted = ["a", "b c/1", "b c/2", "b c/3", "z"];
    for (const path of [...wanted, "archive/1", "archive/2", "archive/3"]) await put(storage, path);

    const segments = ContainerClient.prototype as unknown as Record<string, (...args: unknown[]) => unknown>;
    for (const method of ["listBlobFlatSegment", "listBlobHierarchySegment"]) {
      const original = segments[method]!;
      vi.spyOn(segments, method).mockImplementation(function (this: unknown, ...args) {
        return original.call(this, ...args.slice(0, -1), { ...(args.at(-1) as object), maxPageSize: 2 });
      });
    }
    onTestFinished(() => void vi.restoreAllMocks());
    expect(await pathsIn(storage, "", { skip: (folder) => folder === "archive" })).toEqual(wanted);
    expect(segments.listBlobHierarchySegment).toHaveBeenCalledTimes(2);
  });

  test("a SAS is enough for everything", async () => {
    const storage = await openWithSas("rwdlc");
    expect(await storage.move(await put(storage, "a"), "b", keep)).toBe("done");
    expect([await pathsIn(storage), await textAt(storage, "b")]).toEqual([["b"], "a"]);
  });

  test("a SAS that permits too little is access-denied, and is not shown", async () => {
    const error: unknown = await put(await openWithSas("rl"), "a").catch((error: unknown) => error);
    expect(error).toMatchObject(failure("access-denied"));
    expect(error).not.toHaveProperty("cause");
    expect(String(error)).not.toContain("sig=");
  });

  test("a malformed connection string is named, and not shown", async () => {
    const { location } = await freshContainer();
    const opening = openStorage({ ...location, connectionString: "AccountKey=hunter2" });
    await expect(opening).rejects.toMatchObject(failure("settings"));
    await expect(opening).rejects.toThrow(/^The connectionString of abfss:(?!.*hunter2)/);
  });
});
