import { setTimeout } from "node:timers/promises";
import { isActive, isSuccess } from "../domain/delivery.js";
import type { Receipt } from "../domain/receipt.js";
import type { FollowOptions } from "../domain/requests.js";
import { deliveryVersion, listReceipts, loadReceipt } from "../postgres/receipts.js";
import { sweep } from "./ending.js";
import type { Services } from "./services.js";
import { signalArrivals } from "./sight.js";
import { unlessUnreachable, Vigil } from "./vigil.js";

const readProgressEvery = 250;
const lookForFilesEvery = 1_000;
/** How long to wait for a failed delivery's staged rows to go. */
const longestClosing = 1_000;

export async function currentReceipt(services: Services, id: string): Promise<Receipt> {
  await unlessUnreachable(sweep(services, id));
  return loadReceipt(services.db, id);
}

export async function currentReceipts(services: Services, limit: number): Promise<Receipt[]> {
  await unlessUnreachable(sweep(services));
  return listReceipts(services.db, limit);
}

function isSettled({ state, closedAt, lastError }: Receipt, inThisStateFor: number): boolean {
  if (isActive(state)) return false;
  if (state === "held" || closedAt !== null) return true;
  // Its files are about to be released, unless an outage delays that.
  return isSuccess(state) ? lastError !== null : inThisStateFor > longestClosing;
}

/** Waits until a delivery has ended or is held. */
export async function follow(
  services: Services,
  id: string,
  { onProgress, signal }: FollowOptions = {},
): Promise<Receipt> {
  const since = { start: Date.now(), state: Date.now(), read: Date.now(), looked: Date.now() };
  const vigil = new Vigil(services, { delivery: id }, () => sweep(services, id));
  let receipt = await loadReceipt(services.db, id);
  let version = "";

  const refresh = async (): Promise<void> => {
    if (receipt.deadline !== null && Date.now() - since.looked > lookForFilesEvery + receipt.pending.length) {
      // Whoever follows a delivery may have no access to its source, and the workflow manages without.
      await signalArrivals(services, id).catch(() => {});
      since.looked = Date.now();
    }
    const before = version;
    version = await deliveryVersion(services.db, id);
    if (version === before && Date.now() - since.read < readProgressEvery) return;
    const next = await loadReceipt(services.db, id);
    if (next.state !== receipt.state) since.state = Date.now();
    since.read = Date.now();
    receipt = next;
  };

  while (!isSettled(receipt, Date.now() - since.state)) {
    onProgress?.(receipt);
    // Often at first, so that a small delivery is not kept waiting, and never so often as to slow a large one.
    const pause = Math.min(Math.max(20, (Date.now() - since.start) / 150), 500) + receipt.files.length / 10;
    await setTimeout(pause, undefined, { signal });
    await vigil.look(refresh);
  }
  return receipt;
}
