import { approve, cancel, extend } from "../client/decisions.js";
import { currentReceipt, currentReceipts, follow } from "../client/follow.js";
import { runPickup } from "../client/pickups.js";
import { replay } from "../client/replay.js";
import { openServices, type ServiceOptions, type Services } from "../client/services.js";
import { startFiles, startManifest } from "../client/start.js";
import { followTransfer } from "../client/transfers/follow.js";
import { putPiece } from "../client/transfers/put.js";
import { currentSettings } from "../config/current-settings.js";
import { parseSettings } from "../config/index.js";
import { addressesNear } from "../dev/addresses.js";
import { silentLog } from "../domain/log.js";
import { loadDelivery } from "../postgres/deliveries.js";
import { readRejects } from "../postgres/rejects.js";
import { announceEvent, announcePaths } from "../triggers/events.js";
import { runListener } from "../triggers/listener.js";
import { bytesOfBody, checkArguments } from "./arguments.js";
import { Background } from "./background.js";
import { Door, type PromisingCalls } from "./door.js";
import type { ConnectOptions, Lading } from "./lading.js";

async function serviceOptionsOf(options: ConnectOptions): Promise<ServiceOptions> {
  const { config = "lading.yaml", log = silentLog } = options;
  const fixed = options.settings && parseSettings(options.settings, process.cwd());
  const found = addressesNear(config);
  return {
    databaseUrl: options.databaseUrl ?? found.databaseUrl,
    temporalAddress: options.temporalAddress ?? found.temporalAddress,
    settings: fixed ? () => Promise.resolve(fixed) : await currentSettings(config, log),
    log,
    connections: 4,
  };
}

/** A worker has connections of its own, so that a large delivery never keeps the caller waiting for one. */
async function work(options: ServiceOptions, signal: AbortSignal, onReady: () => void): Promise<void> {
  const { runWorker, workerConnections } = await import("../worker.js");
  const services = await openServices({ ...options, connections: workerConnections });
  try {
    await runWorker(services, signal, onReady);
  } finally {
    await services.close();
  }
}

async function listen(services: Services, signal: AbortSignal, onReady: () => void): Promise<void> {
  await services.temporal.require();
  onReady();
  await runListener(services, signal);
}

/** Checks the settings, and creates or migrates Lading's schema. Temporal is not contacted until it is needed. */
export async function connect(options: ConnectOptions = {}): Promise<Lading> {
  checkArguments("connect", [options]);
  const serviceOptions = await serviceOptionsOf(options);
  const services = await openServices(serviceOptions);
  const background = new Background();
  const door = new Door();
  let closed: Promise<void> | undefined;
  const calls: PromisingCalls = {
    start: (manifest, options) => startManifest(services, manifest, options),
    startFiles: (files, feed, options) => startFiles(services, files, feed, options),
    announce: (source, paths) => announcePaths(services, source, paths),
    announceEvent: (event) => announceEvent(services, event),
    pickup: (name, options) => runPickup(services, name, options),

    putPiece: (piece) => putPiece(services, { ...piece, body: bytesOfBody(piece.body) }),
    followTransfer: (id, options) => followTransfer(services, id, door.untilClosed(options)),

    receipt: (id) => currentReceipt(services, id),
    receipts: (limit = 100) => currentReceipts(services, limit),
    follow: (id, options) => follow(services, id, door.untilClosed(options)),

    replay: (id) => replay(services, id),
    approve: (id) => approve(services, id),
    cancel: (id) => cancel(services, id),
    extend: (id, milliseconds) => extend(services, id, milliseconds),

    startWorker: () => background.start((signal, onReady) => work(serviceOptions, signal, onReady)),
    startListener: () => background.start((signal, onReady) => listen(services, signal, onReady)),
  };
  return {
    ...door.guarding(calls),
    async *rejects(id) {
      door.admit("rejects", [id]);
      // An unknown ID is an error, and not a delivery without rejects.
      await loadDelivery(services.db, id);
      for await (const page of readRejects(services.db, id)) yield* page;
    },
    close: () => (closed ??= Promise.all([door.close(), background.stopAll()]).then(() => services.close())),
  };
}
