import type { Delivery, ListedFile, Sighting } from "./delivery.js";
import type { Feed } from "./feed.js";
import { baseNameOf } from "./paths.js";
import { formatCount } from "./units.js";

export type Readiness =
  | { is: "ready" }
  /** It will be ready after this many milliseconds, unless it changes. */
  | { is: "settling"; remaining: number; waitingFor: string }
  | { is: "incomplete"; waitingFor: string }
  /** The sender says that it is complete, and it is not what the manifest lists. */
  | { is: "wrong-size"; waitingFor: string };

/** A file that has reached the manifest's size needs only a short look to show that it has stopped changing. */
const settleAtFullSize = 2_000;

/**
 * The one rule for when a file may be read.
 *
 * @param seen Holds only the tokens that no publish has used up.
 * @param seenFor How long the sighting has stayed the same, in milliseconds.
 */
export function readinessOf(
  delivery: Pick<Delivery, "manifest" | "attempt">,
  feed: Feed,
  listed: ListedFile,
  seen: Sighting,
  seenFor: number,
): Readiness {
  const { file, tokens } = seen;
  const { manifest } = delivery;
  if (!file) return { is: "incomplete", waitingFor: "the file, which has not arrived" };
  const rule = manifest ? feed.ready : "stable";

  const bytes = `${formatCount(file.size)}${listed.size === null ? "" : ` of ${formatCount(listed.size)}`} bytes`;
  if (rule === "token" && tokens.length === 0) {
    return {
      is: "incomplete",
      waitingFor: `a new token, ${baseNameOf(listed.path)}.tok or .done (${bytes} are there)`,
    };
  }

  const hasSize = listed.size === null || listed.size === file.size;
  const waitingForSize = `the manifest's size (${bytes} are there)`;
  const sentAfterIt = { token: tokens, manifest: [manifest!], stable: [] }[rule];
  if (sentAfterIt.some(({ modifiedAt }) => modifiedAt >= file.modifiedAt)) {
    return hasSize ? { is: "ready" } : { is: "wrong-size", waitingFor: waitingForSize };
  }

  if (!hasSize) {
    // It may be yesterday's, or still on its way. But one that has outgrown its manifest before a replay was mended.
    const isMended = delivery.attempt > 1 && file.size > listed.size!;
    return { is: isMended ? "wrong-size" : "incomplete", waitingFor: waitingForSize };
  }
  const needsFullWait = listed.size === null || rule === "stable";
  const remaining = (needsFullWait ? feed.stableFor : Math.min(feed.stableFor, settleAtFullSize)) - seenFor;
  return remaining <= 0 ? { is: "ready" } : { is: "settling", remaining, waitingFor: `it to stop changing (${bytes})` };
}

export function isSameSighting(a: Sighting | null, b: Sighting): boolean {
  const versions = ({ file, tokens }: Sighting): string => [file, ...tokens].map((one) => one?.version).join("\n");
  return a !== null && versions(a) === versions(b);
}
