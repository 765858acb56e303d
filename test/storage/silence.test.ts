import { once } from "node:events";
import { createServer as createHttpServer, type RequestListener } from "node:http";
import { type AddressInfo, connect, createServer, type Server, type Socket } from "node:net";
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import type { Location } from "../../src/domain/settings.js";
import { patience } from "../../src/storage/failures.js";
import { openStorage, type Storage } from "../../src/storage/index.js";
import { startSshd } from "../support/storage-servers.js";
import { awsEnv } from "../support/storage-servers/minio.js";
import { failure } from "./files.js";

beforeEach(() => Object.entries(awsEnv).forEach(([name, value]) => vi.stubEnv(name, value)));
afterEach(() => void vi.useRealTimers().unstubAllEnvs());

async function listen(server: Server): Promise<number> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return (server.address() as AddressInfo).port;
}

async function openOnFakeClock(location: Location): Promise<Storage> {
  const storage = await openStorage(location);
  onTestFinished(() => storage.close());
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  return storage;
}

async function expectToGiveUp(waiting: Promise<unknown>): Promise<void> {
  const outcome = waiting.catch((error: unknown) => error);
  await vi.advanceTimersByTimeAsync(patience);
  expect(await outcome).toMatchObject({ ...failure("unreachable"), message: expect.stringContaining("no answer") });
}

describe.each<[string, (endpoint: string) => Location]>([
  ["s3", (endpoint) => ({ kind: "s3", bucket: "box", prefix: "", endpoint })],
  [
    "azure",
    (url) => ({ kind: "azure", account: "me", container: "box", prefix: "", endpoint: `${url}/me`, sas: "sig=x" }),
  ],
])("%s", (_, locationAt) => {
  const openAgainst = async (answer: RequestListener) =>
    openOnFakeClock(locationAt(`http://127.0.0.1:${await listen(createHttpServer(answer))}`));

  test("a server that never answers is unreachable", async () => {
    let onRequest = () => {};
    const requested = new Promise<void>((resolve) => (onRequest = resolve));
    const waiting = (await openAgainst(onRequest)).stat("a");
    await requested;
    await expectToGiveUp(waiting);
  });

  test("a server that falls silent in mid-read is unreachable", async () => {
    const headers = { "content-length": 10, etag: '"e"', "last-modified": new Date(1000).toUTCString() };
    const storage = await openAgainst((_, response) => response.writeHead(206, headers).write("01234"));
    const buffers = storage.read({ path: "a", size: 10, modifiedAt: 1000, version: "1-e" })[Symbol.asyncIterator]();
    expect(String((await buffers.next()).value)).toBe("01234");
    await expectToGiveUp(buffers.next());
  });
});

test("an SFTP connection that falls silent is unreachable, and the next request opens another", async () => {
  const sshd = await startSshd();
  onTestFinished(() => sshd.close());
  const { location } = await sshd.freshSource();
  const clients: Socket[] = [];
  const relay = createServer((client) => {
    const upstream = connect(location.port, location.host).on("error", () => {});
    clients.push(client.on("error", () => {}));
    client.pipe(upstream).pipe(client);
  });
  const storage = await openOnFakeClock({ ...location, port: await listen(relay) });
  await storage.stat("a");

  const swallowed = once(clients[0]!.unpipe().resume(), "data");
  const waiting = storage.stat("a");
  await swallowed;
  await expectToGiveUp(waiting);
  expect(await storage.stat("a")).toBeUndefined();
  expect(clients).toHaveLength(2);
});
