import { randomBytes, randomUUID } from "node:crypto";
import { createRequire } from "node:module";
import { freePort, loopback } from "../../../src/dev/ports.js";
import { launch, serverFolder, type ServerOf } from "./server.js";

const azurite = createRequire(import.meta.url).resolve("azurite/dist/src/blob/main.js");
const account = "ladingtests";

/** Azurite saves its index only when it stops in good order, and for that it would wait until every reader is done. */
const cutConnectionsOnStop = `
  import { subscribe } from "node:diagnostics_channel";
  const sockets = new Set();
  subscribe("net.server.socket", ({ socket }) => sockets.add(socket.once("close", () => sockets.delete(socket))));
  process.once("SIGINT", () => sockets.forEach((socket) => socket.destroy()));`;

export async function startAzurite(): Promise<ServerOf<"azure">> {
  const folder = await serverFolder("azurite");
  const port = await freePort();
  const key = randomBytes(32).toString("base64");
  const endpoint = `http://${loopback}:${port}/${account}`;
  const connectionString = `DefaultEndpointsProtocol=http;AccountName=${account};AccountKey=${key};BlobEndpoint=${endpoint}`;

  const server = await launch({
    name: "Azurite",
    folder,
    command: [
      process.execPath,
      `--import=data:text/javascript,${encodeURIComponent(cutConnectionsOnStop)}`,
      azurite,
      ...["--blobHost", loopback, "--blobPort", String(port), "--location", folder],
      ...["--silent", "--skipApiVersionCheck", "--disableTelemetry"],
    ],
    env: { AZURITE_ACCOUNTS: `${account}:${key}` },
    isReady: (_, log) => log.includes("successfully listens"),
    halt: (running) => running.stop(),
  });

  return {
    ...server,
    async freshSource() {
      const [container, prefix] = [randomUUID(), "landing/zone"];
      const { ContainerClient } = await import("@azure/storage-blob");
      await new ContainerClient(connectionString, container).create();
      return {
        location: { kind: "azure", account, container, prefix, connectionString },
        settings: { url: `abfss://${container}@${account}.dfs.core.windows.net/${prefix}`, connectionString },
        env: {},
      };
    },
  };
}
