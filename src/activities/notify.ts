import { LadingError } from "../domain/errors.js";
import type { Ingestion } from "../domain/temporal-names.js";
import { inState } from "../domain/text.js";
import { loadDelivery } from "../postgres/deliveries.js";
import { loadReceipt } from "../postgres/receipts.js";
import type { Step } from "./boundary.js";

export interface Notification {
  event: "failed" | "held" | "overdue";
  /** One line for a chat channel. */
  text: string;
  [detail: string]: unknown;
}

/** Does nothing unless `notify` is set. Its URL is often a secret, so no message repeats it. */
export async function post(step: Step, notification: Notification): Promise<void> {
  const { notify } = await step.settings();
  if (!notify) return;
  const url = new URL(notify);
  const headers = new Headers({ "content-type": "application/json" });
  if (url.username || url.password) {
    headers.set(
      "authorization",
      `Basic ${Buffer.from(decodeURIComponent(`${url.username}:${url.password}`)).toString("base64")}`,
    );
    url.username = url.password = "";
  }
  const request = { method: "POST", headers, body: JSON.stringify(notification), redirect: "manual" } as const;
  const response = await fetch(url, { ...request, signal: AbortSignal.timeout(10_000) }).catch(() => undefined);
  await response?.body?.cancel();
  if (response?.ok) return;
  const mayPass = !response || response.status >= 500 || [408, 429].includes(response.status);
  const answer = response ? `answered ${response.status}` : "did not answer";
  throw new LadingError(mayPass ? "unreachable" : "settings", `The notify URL at ${url.host} ${answer}.`);
}

/** Tells of a failed or held delivery, unless it has moved on since. */
export async function notify(step: Step, ingestion: Ingestion, event: "failed" | "held"): Promise<void> {
  const { checkOnly } = await loadDelivery(step.db, ingestion.id);
  const { files, pending, ...receipt } = await loadReceipt(step.db, ingestion.id);
  if (checkOnly || receipt.state !== event || receipt.attempt !== ingestion.attempt) return;
  const text = `${inState(receipt.id, event)}. ${receipt.error!.message}`;
  if (event === "held") step.log.warn({ delivery: receipt.id, state: event }, text);
  await post(step, { event, text, ...receipt, link: await step.temporal.linkTo(receipt.workflowId) });
}
