import { feedOf, type Contents, type Delivery } from "../domain/delivery.js";
import { LadingError } from "../domain/errors.js";
import { readinessOf } from "../domain/readiness.js";
import { reopenForCopy } from "../postgres/copies/owed.js";
import { loadDelivery, type StoredDelivery } from "../postgres/deliveries.js";
import { knownArrivals, registerReplay } from "../postgres/register.js";
import { dropStaging } from "../postgres/staging.js";
import { laterPublishers, pathsLeftTo } from "../postgres/taken-files.js";
import { findTransferReceipt } from "../postgres/transfers/receipts.js";
import { contentsOfFiles, contentsOfManifest, feedFor, statAll } from "./contents.js";
import { sweep } from "./ending.js";
import type { Services } from "./services.js";
import { sight } from "./sight.js";
import { openSite, type Site } from "./sites.js";
import { manifestArrivalKey } from "./start.js";
import { replayTransfer } from "./transfers/decisions.js";
import { startWorkflow } from "./workflows.js";

/** The delivery under today's settings, with its files as they are now. A mended manifest brings a new arrival key. */
async function contentsNow(services: Services, delivery: Delivery): Promise<{ contents: Contents; key?: string }> {
  const settings = await services.settings();
  const site = await openSite(services, delivery.origin);
  if (!delivery.manifest) {
    const paths = await pathsLeftTo(services.db, delivery);
    if (paths.length === 0) throw new LadingError("usage", `Later deliveries have taken every file of ${delivery.id}.`);
    const feed = feedFor(settings, site, delivery.processType, delivery.id);
    return { contents: contentsOfFiles(feed, await statAll(site, paths)) };
  }

  const manifest = (await statAll(site, [delivery.manifest.path]))[0]!;
  const key = manifestArrivalKey(delivery.taskQueue, site, manifest);
  const owner = (await knownArrivals(services.db, [key])).get(key) ?? delivery.id;
  if (owner !== delivery.id) {
    const finding = `${manifest.path} has been sent again since, and is now delivery ${owner}.`;
    throw new LadingError("usage", finding, `See: lading status ${owner}`);
  }
  const contents = await contentsOfManifest(settings, site, manifest);
  if (typeof contents === "string") {
    throw new LadingError("manifest-invalid", `${manifest.path} is not a whole manifest now.`, "Replay once it is.");
  }
  await refuseTakenFiles(services, site, delivery, contents);
  return { contents, key };
}

/** A replay would wait in vain for a file that came again under another manifest, and hold back its table meanwhile. */
async function refuseTakenFiles(services: Services, site: Site, delivery: Delivery, now: Contents): Promise<void> {
  const publishers = await laterPublishers(services.db, delivery);
  const taken = now.files.filter(({ path }) => publishers.has(path));
  const sightings = await sight(services, site, delivery, taken);
  const awaited = taken.find(
    (file, at) => readinessOf(delivery, feedOf(now, file), file, sightings[at]!, Infinity).is === "incomplete",
  );
  if (!awaited) return;
  const publisher = publishers.get(awaited.path)!;
  const finding = `${awaited.name} has since been loaded by ${publisher}, and has not been sent again.`;
  throw new LadingError("usage", finding, `See: lading status ${publisher}`);
}

/** Starts the next attempt. Gives false if someone else just has. */
export async function replayAttempt(services: Services, failed: StoredDelivery): Promise<boolean> {
  const { contents, key } = await contentsNow(services, failed);
  await services.temporal.require();
  await dropStaging(services.db, failed);
  if (!(await registerReplay(services.db, failed, contents, key))) return false;
  await startWorkflow(services, await loadDelivery(services.db, failed.id));
  return true;
}

/** The workflow starts over, finds the delivery published, and goes on to the copy. */
async function replayCopy(services: Services, published: StoredDelivery): Promise<boolean> {
  await services.temporal.require();
  if (!(await reopenForCopy(services.db, published))) return false;
  await startWorkflow(services, published);
  return true;
}

/** Starts another attempt at a failed or cancelled delivery or transfer, or a failed copy. Anything else gives false. */
export async function replay(services: Services, id: string): Promise<boolean> {
  const transfer = await findTransferReceipt(services.db, id);
  if (transfer) return replayTransfer(services, transfer);
  await sweep(services, id);
  const delivery = await loadDelivery(services.db, id);
  if (delivery.checkOnly) throw new LadingError("usage", `${id} was a check.`, "Run `lading check` again instead.");
  if (delivery.owesCopy) return replayCopy(services, delivery);
  return (delivery.state === "failed" || delivery.state === "cancelled") && replayAttempt(services, delivery);
}
