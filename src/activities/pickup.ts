import { contentsOfFiles, feedFor } from "../client/contents.js";
import { findMatches } from "../client/pickup-matches.js";
import { planPickup, type PickupPlan } from "../client/pickup-plan.js";
import { openSource } from "../client/source-files.js";
import { startWorkflow } from "../client/workflows.js";
import { pickupInBrief, type PickupInBrief, type PickupRun } from "../domain/pickup-run.js";
import type { StoredFile } from "../domain/stored-file.js";
import { previousChunkOf } from "../domain/traceable-names.js";
import { countOf } from "../domain/units.js";
import { choose } from "../pickups/choose.js";
import { loadDelivery } from "../postgres/deliveries.js";
import { beginPickupRun, endPickupRun, loadPickupRun, storeListing } from "../postgres/pickup-runs.js";
import { arrivalKey, lockArrivals, register } from "../postgres/register.js";
import { pathsEverTaken, takenPaths } from "../postgres/taken-files.js";
import type { Step } from "./boundary.js";

/** Records the new files as they are now. Gives the milliseconds for which they must stay so. */
export async function listFiles(step: Step, run: PickupRun): Promise<number> {
  const plan = planPickup(await step.settings(), run);
  const { pickup } = plan;
  await beginPickupRun(step.db, run.runId);
  if (pickup.stableFor === 0) return 0;

  const matches = await findMatches(await openSource(step, pickup.source), plan);
  const taken = await takenPaths(step.db, pickup, run.runId, matches);
  const listed = matches.filter(({ path }) => !taken.has(path));
  await storeListing(step.db, run.runId, listed);
  return listed.length > 0 ? pickup.stableFor : 0;
}

/** Lists again, and starts one delivery of the files that are stable and that no other has taken. */
export async function takeFiles(step: Step, run: PickupRun): Promise<PickupInBrief> {
  const stored = await loadPickupRun(step.db, run.runId);
  const brief = stored.brief ?? (await registerFiles(step, run, planPickup(await step.settings(), run), stored.listed));
  const delivery = brief.delivery === null ? undefined : await loadDelivery(step.db, brief.delivery);
  if (delivery && !delivery.closed) await startWorkflow(step, delivery);

  const outcome = delivery ? `took ${countOf(brief.taken, "file")}, as ${delivery.id}` : "found nothing to take";
  step.log.info({ pickup: run.pickup, delivery: delivery?.id, ...brief.skipped }, `Pickup ${run.pickup} ${outcome}.`);
  return brief;
}

async function registerFiles(
  step: Step,
  run: PickupRun,
  plan: PickupPlan,
  listed: StoredFile[],
): Promise<PickupInBrief> {
  const { pickup, date } = plan;
  const settings = await step.settings();
  const site = await openSource(step, pickup.source);
  const feed = feedFor(settings, site, pickup.feed, `Pickup ${pickup.name}`);
  const matches = await findMatches(site, plan);
  const before = pickup.stableFor > 0 ? listed : matches;
  const present = new Set(matches.map(({ path }) => path));
  const met = [...matches, ...listed.filter(({ path }) => !present.has(path))];
  // Old files may be very many, so they are ruled out before the lock that every arrival needs.
  const taken = await takenPaths(step.db, pickup, run.runId, met);
  const untaken = met.filter(({ path }) => !taken.has(path));
  const previousChunks = untaken.flatMap(({ path }) => previousChunkOf(path) ?? []);

  return step.db.transaction(async (tx) => {
    await lockArrivals(tx);
    const { brief: ofRivalAttempt } = await loadPickupRun(tx, run.runId);
    if (ofRivalAttempt) return ofRivalAttempt;
    for (const path of await takenPaths(tx, pickup, run.runId, untaken)) taken.add(path);
    const earlierChunks = await pathsEverTaken(tx, pickup, previousChunks);
    const { chosen, skipped } = choose(feed, { before, now: matches, taken, earlierChunks });

    const arrival = {
      key: arrivalKey(settings.taskQueue, run.runId),
      taskQueue: settings.taskQueue,
      origin: site.origin,
      pickup: pickup.name,
      runtime: new Date(run.scheduledAt),
      startDate: date.toJSDate(),
    };
    const delivery = chosen.length > 0 ? await register(tx, arrival, contentsOfFiles(feed, chosen)) : undefined;
    const brief = pickupInBrief(delivery?.id ?? null, chosen.length, skipped);
    await endPickupRun(tx, run.runId, brief, run.listsSkipped ? skipped : []);
    return brief;
  });
}
