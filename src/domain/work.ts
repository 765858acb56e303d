import { feedOf, type Delivery, type DeliveryFile } from "./delivery.js";
import { nameInSummary, shortened } from "./text.js";
import { formatCount } from "./units.js";

/** Files that the workflow hands to one activity, or one large file that it plans and then stages chunk by chunk. */
export interface Work {
  kind: "small-files" | "large-file";
  files: number[];
  verb: "load" | "purge";
  /** Ready for an activity's summary. */
  subject: string;
}

/** Up to this size, planning and staging in one activity is quicker than sharing the file out. */
const smallFileBytes = 1024 * 1024;
/** Up to this many small files each get a line of their own in the history. */
const fewFiles = 16;
const maxFilesPerActivity = 100;

export function workFor(delivery: Delivery, files: DeliveryFile[]): Work[] {
  const isSmall = (file: DeliveryFile): boolean =>
    file.seen!.file!.size <= Math.min(smallFileBytes, feedOf(delivery, file).blockSize);
  const toWork = (kind: Work["kind"], batch: DeliveryFile[]): Work => ({
    kind,
    files: batch.map((file) => file.index),
    verb: batch.every((file) => feedOf(delivery, file).action === "purge") ? "purge" : "load",
    subject: nameInSummary(batch[0]!.name) + (batch.length > 1 ? ` and ${formatCount(batch.length - 1)} more` : ""),
  });

  const work = files.filter((file) => !isSmall(file)).map((file) => toWork("large-file", [file]));
  const small = files.filter(isSmall);
  const perActivity = Math.min(Math.ceil(small.length / fewFiles), maxFilesPerActivity);
  for (let start = 0; start < small.length; start += perActivity) {
    work.push(toWork("small-files", small.slice(start, start + perActivity)));
  }
  return work;
}

/** As much about a delivery's files as belongs in a workflow's history, however many there are. */
export interface FilesInBrief {
  total: number;
  staged: number;
  waiting: number;
  /** The first few, those that are waited for first. */
  shown: { name: string; status: string }[];
}

const filesShown = 20;

export function filesInBrief(files: DeliveryFile[]): FilesInBrief {
  const waiting = files.filter((file) => file.state === "waiting");
  const statusOf = ({ state, waitingFor, read }: DeliveryFile): string => {
    if (state === "waiting") return `waiting for ${shortened(waitingFor ?? "a first look", 300)}`;
    return state === "staged" ? `staged, ${formatCount(read)} records` : "staging";
  };
  return {
    total: files.length,
    staged: files.filter((file) => file.state === "staged").length,
    waiting: waiting.length,
    shown: [...waiting, ...files.filter((file) => file.state !== "waiting")]
      .slice(0, filesShown)
      .map((file) => ({ name: shortened(file.name, 150), status: statusOf(file) })),
  };
}
