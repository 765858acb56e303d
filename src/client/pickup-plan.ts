import type { DateTime } from "luxon";
import { LadingError } from "../domain/errors.js";
import { isInside } from "../domain/paths.js";
import type { PickupRun } from "../domain/pickup-run.js";
import type { Pickup, Settings } from "../domain/settings.js";
import { dateOfRun } from "../pickups/dates.js";
import { directoryOfRun } from "../pickups/directory.js";

/** A pickup's settings, with what one run makes of them. */
export interface PickupPlan {
  pickup: Pickup;
  date: DateTime;
  directory: string;
  /** Where the source's transfers keep files that are not whole yet. */
  foldersOfPieces: string[];
}

export function planPickup(
  { pickups, sources, transfers }: Settings,
  run: Pick<PickupRun, "pickup" | "params" | "date" | "scheduledAt">,
): PickupPlan {
  const pickup = pickups.get(run.pickup);
  if (!pickup) {
    const known = [...pickups.keys()].join(", ") || "none";
    throw new LadingError("usage", `There is no pickup ${run.pickup}; the settings have: ${known}.`);
  }
  const date = dateOfRun(pickup, run);
  const directory = directoryOfRun(pickup, sources.get(pickup.source)!.location, date, run.params);
  const foldersOfPieces = [...transfers.values()]
    .filter(({ source }) => source === pickup.source)
    .flatMap((transfer) =>
      [transfer.directory, transfer.builderDirectory].filter((folder) => !isInside(folder, transfer.target)),
    );
  return { pickup, date, directory, foldersOfPieces };
}
