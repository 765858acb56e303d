import { sight } from "../client/sight.js";
import { openSite, type Site } from "../client/sites.js";
import { feedOf, isActive, longest, type DeliveryFile, type Sighting } from "../domain/delivery.js";
import { LadingError } from "../domain/errors.js";
import { isSameSighting, readinessOf } from "../domain/readiness.js";
import { firstFew, reconcile, resendStep } from "../domain/reconcile.js";
import type { Ingestion } from "../domain/temporal-names.js";
import { formatCount, formatDuration } from "../domain/units.js";
import { filesInBrief, workFor, type FilesInBrief, type Work } from "../domain/work.js";
import type { StoredDelivery } from "../postgres/deliveries.js";
import { loadFiles, markProgress, updateFiles, type FileUpdate } from "../postgres/files.js";
import { prepareStaging } from "../postgres/staging.js";
import type { Step } from "./boundary.js";
import { currentDelivery } from "./current.js";

export interface Survey {
  /** Every file is staged, and has the records that the manifest says. */
  complete: boolean;
  work: Work[];
  /** Whether more files are ready than may be read at once. */
  hasMoreWork: boolean;
  files: FilesInBrief;
  deadline: string | null;
  /** Milliseconds until a file has settled or the deadline has come. */
  changesIn: number | null;
}

const filesAtOnce = 8;

/**
 * Looks at the source, records which files are ready, and says what to do next.
 *
 * @param busy The files of each piece of work that is under way.
 */
export async function survey(step: Step, ingestion: Ingestion, busy: number[][]): Promise<Survey> {
  const settings = await step.settings();
  const delivery = await currentDelivery(step, ingestion);
  const files = await loadFiles(step.db, delivery);
  const nothingToDo = { work: [], hasMoreWork: false, deadline: null, changesIn: null };
  if (!isActive(delivery.state)) return { ...nothingToDo, complete: true, files: filesInBrief(files) };

  const isCopied = delivery.feeds.some(({ name }) => settings.feeds.get(name)?.copyTo);
  delivery.targets ??= await prepareStaging(step.db, delivery, isCopied);
  const settlesIn = await lookAtSource(step, delivery, files);

  const waiting = files.filter((file) => file.state === "waiting");
  const readable = files.filter((file) => file.state === "ready" || file.state === "planned");
  const complete = waiting.length + readable.length === 0;
  if (complete) {
    reconcile(delivery, files);
    return { ...nothingToDo, complete, files: filesInBrief(files) };
  }

  const timeout = longest(delivery.feeds, "tokenTimeout");
  const state = readable.length > 0 ? "staging" : "waiting";
  const deadline = await markProgress(step.db, delivery, state, waiting.length > 0 ? timeout : null);
  const isStalled = readable.length === 0 && settlesIn.length === 0;
  if (isStalled && deadline && deadline.remaining <= 0) throw neverReady(delivery, waiting, timeout);

  const taken = new Set(busy.flat());
  const batchSize = settings.pickups.get(delivery.pickup ?? "")?.batchSize ?? filesAtOnce;
  const untaken = readable.filter((file) => !taken.has(file.index));
  const work = workFor(delivery, untaken, files.length);
  const room = Math.max(batchSize - busy.length, 0);
  const changes = [...settlesIn, ...(deadline && deadline.remaining > 0 ? [deadline.remaining] : [])];
  return {
    complete,
    work: work.slice(0, room),
    hasMoreWork: work.length > room,
    files: filesInBrief(files),
    deadline: deadline?.at ?? null,
    changesIn: changes.length > 0 ? Math.min(...changes) : null,
  };
}

/** Brings `files` up to date, here and in Postgres. Gives the time that each settling file still needs. */
async function lookAtSource(step: Step, delivery: StoredDelivery, files: DeliveryFile[]): Promise<number[]> {
  // Staged files get one last look, in case the sender has mended one while others were on their way.
  const isLastLook = files.every((file) => file.state === "staged");
  const watched = isLastLook ? files : files.filter((file) => file.state === "waiting");
  if (watched.length === 0) return [];
  const site = await openSite(step, delivery.origin);
  const sightings = await sight(step, site, delivery, watched);
  const hasMoved = (file: DeliveryFile, seen: Sighting): boolean =>
    seen.file !== null && seen.file.version !== file.seen?.file?.version;
  const looks = watched
    .map((file, at) => ({ file, seen: sightings[at]! }))
    .filter(({ file, seen }) => file.state === "waiting" || hasMoved(file, seen));
  if (looks.length === 0) return [];
  const isReplaced = await manifestIsReplaced(site, delivery);
  // What was staged belongs to this manifest. What lies there now belongs to the next.
  if (isReplaced && isLastLook) return [];
  if (isReplaced)
    throw new LadingError("cancelled", `A new version of ${delivery.manifest?.path} has taken its place.`);

  const updates: FileUpdate[] = [];
  const settlesIn: number[] = [];
  const wrongSizes: string[] = [];
  for (const { file, seen } of looks) {
    const isSame = isSameSighting(file.seen, seen);
    const readiness = readinessOf(delivery, feedOf(delivery, file), file, seen, isSame ? file.seenFor : 0);
    const update: FileUpdate =
      readiness.is === "ready"
        ? { index: file.index, seen, state: "ready", waitingFor: null }
        : { index: file.index, seen, state: "waiting", waitingFor: readiness.waitingFor };
    if (!isSame || update.state !== file.state) updates.push(update);
    Object.assign(file, update);
    if (readiness.is === "settling") settlesIn.push(readiness.remaining);
    if (readiness.is === "wrong-size") {
      wrongSizes.push(
        `${file.name} has ${formatCount(seen.file!.size)} bytes, but the manifest says ${formatCount(file.size!)}.`,
      );
    }
  }
  await updateFiles(step.db, delivery, updates);
  if (wrongSizes.length > 0) throw new LadingError("size-mismatch", firstFew(wrongSizes), resendStep(delivery));
  return settlesIn;
}

async function manifestIsReplaced({ storage }: Site, { manifest }: StoredDelivery): Promise<boolean> {
  const now = manifest && (await storage.stat(manifest.path));
  return Boolean(now && now.version !== manifest.version);
}

function neverReady({ id }: StoredDelivery, waiting: DeliveryFile[], timeout: number): LadingError {
  const findings = waiting.map(({ name, waitingFor }) => `${name} still waits for ${waitingFor}.`);
  return new LadingError(
    "not-ready",
    `Nothing has arrived for ${formatDuration(timeout)}. ${firstFew(findings)}`,
    `Have the sender complete the delivery, then run: lading replay ${id}`,
  );
}
