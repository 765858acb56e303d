import type { Services } from "../client/services.js";
import { manifestFilter, type SourceSite } from "../client/source-files.js";
import { manifestArrivalKey, noticeManifest } from "../client/start.js";
import { signalWorkflow } from "../client/workflows.js";
import { hasCode, problemOf } from "../domain/errors.js";
import { isIgnored, isToken, withoutTokenSuffix } from "../domain/paths.js";
import type { StoredFile } from "../domain/stored-file.js";
import { deliveriesConcerning } from "../postgres/deliveries.js";
import { loadFiles } from "../postgres/files.js";
import { knownArrivals } from "../postgres/register.js";
import { replayIfMended } from "./mended.js";
import { announcePieces } from "./pieces.js";

/** Enough for a reader of the history to see what came. The workflow looks at every file anyway. */
const namesPerSignal = 20;

/**
 * Turns files that have appeared or changed into starts, signals and replays. Announcing a file twice, or late, does no
 * harm. Gives the files that should be announced again, such as a manifest that is still being written.
 */
export async function announce(services: Services, site: SourceSite, arrived: StoredFile[]): Promise<StoredFile[]> {
  const files = arrived.filter((file) => !isIgnored(site.source, file.path));
  await tellDeliveries(services, site, files);
  const { unfinished, others } = await announcePieces(services, site, files);
  return [...unfinished, ...(await startDeliveries(services, site, others))];
}

async function tellDeliveries(services: Services, site: SourceSite, files: StoredFile[]): Promise<void> {
  const { taskQueue } = await services.settings();
  const paths = [...new Set(files.map((file) => withoutTokenSuffix(file.path)))];
  for (const delivery of await deliveriesConcerning(services.db, taskQueue, site.source.name, paths)) {
    if (delivery.state === "failed") {
      await forOneSender(services, delivery.id, () => replayIfMended(services, site, delivery));
      continue;
    }
    const listed = new Map((await loadFiles(services.db, delivery)).map((file) => [file.path, file]));
    // A file that is growing is no news, and the workflow's own looks record its progress.
    const news = files.filter(
      ({ path, size, version }) =>
        (path === delivery.manifest?.path && version !== delivery.manifest.version) ||
        (isToken(path) && listed.has(withoutTokenSuffix(path))) ||
        (listed.has(path) && (listed.get(path)!.size ?? size) <= size),
    );
    const names = news.slice(0, namesPerSignal).map((file) => file.path);
    if (names.length > 0) await signalWorkflow(services, delivery, "arrived", ...names);
  }
}

async function startDeliveries(services: Services, site: SourceSite, files: StoredFile[]): Promise<StoredFile[]> {
  const { taskQueue } = await services.settings();
  const isManifest = manifestFilter(site.source);
  const keyOf = (file: StoredFile): string => manifestArrivalKey(taskQueue, site, file);
  const manifests = files.filter(({ path }) => isManifest(path));
  if (manifests.length === 0) return [];
  const known = await knownArrivals(services.db, manifests.map(keyOf));
  const inOrder = manifests
    .filter((file) => !known.has(keyOf(file)))
    .sort((a, b) => a.modifiedAt - b.modifiedAt || (a.path < b.path ? -1 : 1));

  const unfinished: StoredFile[] = [];
  for (const manifest of inOrder) {
    const fields = { source: site.source.name, manifest: manifest.path };
    const noticed = await forOneSender(services, manifest.path, () => noticeManifest(services, site, manifest));
    if (noticed === "being-written" || noticed === undefined) {
      unfinished.push(manifest);
    } else if (noticed === "no-manifest") {
      services.log.warn(fields, `${manifest.path} is XML, but no manifest. It is left alone.`);
    } else if (noticed.isNew) {
      services.log.info({ ...fields, delivery: noticed.id }, `${manifest.path} has arrived, as ${noticed.id}.`);
    }
  }
  return unfinished;
}

/** One unreadable file must not stop the others. An outage does stop them, which keeps them in order. */
async function forOneSender<Result>(
  { log }: Services,
  subject: string,
  work: () => Promise<Result>,
): Promise<Result | undefined> {
  try {
    return await work();
  } catch (error) {
    if (hasCode(error, "unreachable")) throw error;
    const { code, message } = problemOf(error);
    log.error({ code }, `${subject}: ${message}`);
    return undefined;
  }
}
