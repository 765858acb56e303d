import { wakeSuccessors } from "../client/workflows.js";
import { isActive, isSuccess, type SuccessState } from "../domain/delivery.js";
import { excessRejects } from "../domain/reconcile.js";
import type { Ingestion } from "../domain/temporal-names.js";
import { foreignKeysOf } from "../postgres/catalog/constraints.js";
import type { StoredDelivery } from "../postgres/deliveries.js";
import { loadFiles, updateFiles } from "../postgres/files.js";
import { neighbourhoodOf, takeTurn } from "../postgres/order.js";
import { publish as publishInPostgres, tablesOf } from "../postgres/publish/publish.js";
import type { Step } from "./boundary.js";
import { currentDelivery } from "./current.js";

export interface Success {
  state: SuccessState;
  /** Whether there are files to release, and copies to write. */
  releases: boolean;
  copies: boolean;
}

export type Turn =
  | Success
  | { state: "queued"; behind: string }
  | { state: "held"; reason: string }
  /** Staged records were lost, or a file has changed. */
  | { state: "staging" };

/** Publishes if it is the delivery's turn, and otherwise says why not. It never waits. */
export async function publish(step: Step, ingestion: Ingestion): Promise<Turn> {
  const { db } = step;
  const delivery = await currentDelivery(step, ingestion);
  if (!isActive(delivery.state)) return turnOf(step, delivery);

  const tables = tablesOf(delivery);
  const foreignKeys = await foreignKeysOf(db, tables);
  const files = await loadFiles(db, delivery);
  // What can change no table need not wait for its turn to say so.
  const changesNothing = delivery.checkOnly || excessRejects(delivery, files, (file) => file.unreadable).length > 0;
  const behind = await takeTurn(db, delivery, changesNothing ? [] : await neighbourhoodOf(db, tables, foreignKeys));
  if (behind !== null) return { state: "queued", behind };

  step.report(`publishing to ${tables.length === 1 ? "its table" : `${tables.length} tables`}`);
  if ((await publishInPostgres(db, delivery, foreignKeys, step.signal)) === "records-lost") {
    const pinned = files.filter((file) => file.state !== "waiting");
    await updateFiles(
      db,
      delivery,
      pinned.map(({ index, seen }) => ({ index, seen, state: "ready", waitingFor: null })),
    );
  }
  return turnOf(step, await currentDelivery(step, ingestion));
}

async function turnOf(step: Step, delivery: StoredDelivery): Promise<Turn> {
  const { state, error, origin, owesCopy } = delivery;
  if (isActive(state)) return { state: "staging" };
  await wakeSuccessors(step, delivery);
  if (!isSuccess(state)) return { state: "held", reason: error!.message };
  const settings = await step.settings();
  return {
    state,
    releases: state !== "checked" && "source" in origin && settings.sources.get(origin.source)?.afterPickup !== "keep",
    copies: owesCopy,
  };
}
