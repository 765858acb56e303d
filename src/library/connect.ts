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
import type { RejectReceipt } from "../domain/receipt.js";
import { loadDelivery } from "../postgres/deliveries.js";
import { readRejects } from "../postgres/rejects.js";
import { announceEvent, announcePaths } from "../triggers/events.js";
import { runListener } from "../triggers/listener.js";
import { Background } from "./background.js";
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
  const { installTemporalRuntime } = await import("../temporal-runtime.js");
  try {
    installTemporalRuntime(options.log);
  } catch (error) {
    // A process has one runtime. If the application or an earlier worker has set it up, that one stays.
    if ((error as Error).name !== "IllegalStateError") throw error;
  }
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

/** An unknown ID is an error, and not a delivery without rejects. */
async function* rejectsOf({ db }: Services, id: string): AsyncIterable<RejectReceipt> {
  await loadDelivery(db, id);
  for await (const page of readRejects(db, id)) yield* page;
}

/** Checks the settings, and creates or migrates Lading's schema. Temporal is not contacted until it is needed. */
export async function connect(options: ConnectOptions = {}): Promise<Lading> {
  const serviceOptions = await serviceOptionsOf(options);
  const services = await openServices(serviceOptions);
  const background = new Background();
  let closed: Promise<void> | undefined;
  return {
    start: (manifest, options) => startManifest(services, manifest, options),
    startFiles: (files, feed, options) => startFiles(services, files, feed, options),
    announce: (source, paths) => announcePaths(services, source, paths),
    announceEvent: (event) => announceEvent(services, event),
    pickup: (name, options) => runPickup(services, name, options),

    putPiece: (piece) => putPiece(services, piece),
    followTransfer: (id, options) => followTransfer(services, id, options),

    receipt: (id) => currentReceipt(services, id),
    receipts: (limit = 100) => currentReceipts(services, limit),
    follow: (id, options) => follow(services, id, options),
    rejects: (id) => rejectsOf(services, id),

    replay: (id) => replay(services, id),
    approve: (id) => approve(services, id),
    cancel: (id) => cancel(services, id),
    extend: (id, milliseconds) => extend(services, id, milliseconds),

    startWorker: () => background.start((signal, onReady) => work(serviceOptions, signal, onReady)),
    startListener: () => background.start((signal, onReady) => listen(services, signal, onReady)),
    close: () => (closed ??= background.stopAll().then(() => services.close())),
  };
}
