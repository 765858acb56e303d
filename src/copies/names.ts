import { createHash } from "node:crypto";

const hex = (algorithm: string, text: string): string => createHash(algorithm).update(text, "utf8").digest("hex");

/** As `YYYY-MM-DD HH:MM:SS` in UTC. */
export function runtimeText(time: Date): string {
  return time.toISOString().slice(0, 19).replace("T", " ");
}

export function transactionIdOf(subscriptionId: string, runtime: string, payloadId: string): string {
  return hex("sha1", subscriptionId + runtime + payloadId);
}

/** Takes a transaction ID on its own, or as `subscription:transaction`. */
export function bareTransactionId(given: string): string {
  return given.slice(given.indexOf(":") + 1);
}

/** A traceable name without a chunk's number or an extension. Lakes are full of these, so the rule may never change. */
export function stemOf(transactionId: string, baseName: string, startDate: Date): string {
  return `${transactionId}-${hex("sha256", baseName).slice(0, 5)}_${runtimeText(startDate).replace(/\D/g, "")}`;
}
