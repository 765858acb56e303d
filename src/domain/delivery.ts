import type { Problem } from "./errors.js";
import type { Feed } from "./feed.js";
import type { Doubt } from "./holds.js";
import type { StoredFile } from "./stored-file.js";

/** A delivery in one of these states holds back later ones that share its tables. */
export const activeStates = ["waiting", "staging", "queued", "publishing"] as const;
export const openStates = [...activeStates, "held"] as const;
export const successStates = ["published", "duplicate", "checked"] as const;

export type SuccessState = (typeof successStates)[number];
export type State = (typeof openStates)[number] | SuccessState | "failed" | "cancelled";

export function isActive(state: State): boolean {
  return activeStates.some((active) => active === state);
}

export function isOpen(state: State): boolean {
  return openStates.some((open) => open === state);
}

export function isSuccess(state: State): state is SuccessState {
  return successStates.some((success) => success === state);
}

/** One attempt at a delivery. Every write names it, so that a late one from an earlier attempt finds nothing. */
export interface Attempt {
  id: string;
  attempt: number;
}

export function workflowIdOf({ id, attempt }: Attempt): string {
  return attempt === 1 ? id : `${id}-attempt-${attempt}`;
}

/** Where a delivery's files lie: in a source, or in a local folder that is none and whose files stay where they are. */
export type Origin = { source: string } | { folder: string };

/** A file as the sender or a pickup listed it. */
export interface ListedFile {
  /** As the sender wrote it. */
  name: string;
  /** Within the origin. */
  path: string;
  feed: string;
  size: number | null;
  declared: number | null;
  sha256: string | null;
}

/** What an attempt is to load, and under which rules. */
export interface Contents {
  processType: string;
  manifest: StoredFile | null;
  declared: number | null;
  feeds: Feed[];
  /** A file that a person or a pickup has `chosen` is ready in that version. */
  files: (ListedFile & { chosen?: StoredFile })[];
  /** Set where the delivery is refused before any file is read. */
  refusal?: Problem;
}

export interface Delivery extends Attempt {
  /** Its turn among all deliveries. A replay keeps it. */
  place: number;
  state: State;
  taskQueue: string;
  processType: string;
  origin: Origin;
  manifest: StoredFile | null;
  pickup: string | null;
  checkOnly: boolean;
  feeds: Feed[];
  /** ISO times: when it was noticed or scheduled, and the date that its data is about. */
  runtime: string;
  startDate: string;
  approved: Doubt | null;
  error: Problem | null;
  /** Whether all that follows its end is done: files released, copies written, staged rows dropped. */
  closed: boolean;
  /** Whether it is published and its copy is not complete. */
  owesCopy: boolean;
}

/** What a look at the source found for one listed file. */
export interface Sighting {
  file: StoredFile | null;
  tokens: StoredFile[];
}

export interface DeliveryFile extends ListedFile {
  index: number;
  /** `ready` pins the version in `seen`, which is then the only one read. */
  state: "waiting" | "ready" | "planned" | "staged";
  waitingFor: string | null;
  seen: Sighting | null;
  /** Milliseconds for which `seen` has stayed the same. */
  seenFor: number;
  /** Of the version read. */
  actualSha256: string | null;
  read: number;
  /** Records that reading rejected. The table may refuse more. */
  unreadable: number;
}

export function feedOf(delivery: Pick<Delivery, "feeds">, file: Pick<ListedFile, "feed">): Feed {
  return delivery.feeds.find((feed) => feed.name === file.feed)!;
}

/** The longest of a duration among a delivery's feeds, since the slowest file sets its pace. */
export function longest(feeds: readonly Feed[], setting: "tokenTimeout" | "retryFor"): number {
  return Math.max(0, ...feeds.map((feed) => feed[setting]));
}
