import { replayAttempt } from "../client/replay.js";
import type { Services } from "../client/services.js";
import { sight } from "../client/sight.js";
import type { Site } from "../client/sites.js";
import { feedOf } from "../domain/delivery.js";
import { isSameSighting, readinessOf } from "../domain/readiness.js";
import type { StoredDelivery } from "../postgres/deliveries.js";
import { loadFiles } from "../postgres/files.js";

/**
 * Replays a failed delivery if its sender has sent something since, and it now looks complete. The replay records what
 * it sees, so the same files never cause a second one.
 */
export async function replayIfMended(services: Services, site: Site, failed: StoredDelivery): Promise<void> {
  const { manifest } = failed;
  if (!manifest || (await site.storage.stat(manifest.path))?.version !== manifest.version) return;
  const files = await loadFiles(services.db, failed);
  const sightings = await sight(services, site, failed, files);
  const isMended = files.some((file, at) => file.seen !== null && !isSameSighting(file.seen, sightings[at]!));
  const isComplete = files.every(
    (file, at) => readinessOf(failed, feedOf(failed, file), file, sightings[at]!, Infinity).is === "ready",
  );
  if (isMended && isComplete && (await replayAttempt(services, failed))) {
    services.log.info({ delivery: failed.id }, `Replaying ${failed.id}, since its sender has sent files again.`);
  }
}
