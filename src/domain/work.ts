import { feedOf, type Delivery, type DeliveryFile } from "./delivery.js";
import { nameInSummary, shortened } from "./text.js";
import { countOf, formatCount } from "./units.js";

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
/** Each activity that ends is followed by a look at all files, so small ones are shared among only this many. */
const activitiesForSmallFiles = 16;
/** So that a retry has little to repeat. */
const maxBytesPerActivity = 32 * 1024 * 1024;

const sizeOf = (file: DeliveryFile): number => file.seen!.file!.size;

function batchesOf(files: DeliveryFile[], maxFiles: number): DeliveryFile[][] {
  const batches: DeliveryFile[][] = [];
  let bytes = Infinity;
  for (const file of files) {
    bytes += sizeOf(file);
    if (bytes > maxBytesPerActivity || batches.at(-1)!.length === maxFiles) {
      batches.push([]);
      bytes = sizeOf(file);
    }
    batches.at(-1)!.push(file);
  }
  return batches;
}

/** @param total How many files the delivery has. */
export function workFor(delivery: Delivery, files: DeliveryFile[], total: number): Work[] {
  const isSmall = (file: DeliveryFile): boolean =>
    sizeOf(file) <= Math.min(smallFileBytes, feedOf(delivery, file).blockSize);
  const toWork = (kind: Work["kind"], batch: DeliveryFile[]): Work => ({
    kind,
    files: batch.map((file) => file.index),
    verb: batch.every((file) => feedOf(delivery, file).action === "purge") ? "purge" : "load",
    subject: nameInSummary(batch[0]!.name) + (batch.length > 1 ? ` and ${formatCount(batch.length - 1)} more` : ""),
  });

  const large = files.filter((file) => !isSmall(file));
  const batches = batchesOf(files.filter(isSmall), Math.ceil(total / activitiesForSmallFiles));
  return [
    ...large.map((file) => toWork("large-file", [file])),
    ...batches.map((batch) => toWork("small-files", batch)),
  ];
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
    return state === "staged" ? `staged, ${countOf(read, "record")}` : "staging";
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
