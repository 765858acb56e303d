import { isOpen, type Attempt } from "../domain/delivery.js";
import { LadingError } from "../domain/errors.js";
import { loadDelivery, type StoredDelivery } from "../postgres/deliveries.js";
import type { Step } from "./boundary.js";

/** The delivery as it stands. Fails as its receipt has, if it has, so that the workflow ends the same way. */
export async function currentDelivery({ db }: Step, { id, attempt }: Attempt): Promise<StoredDelivery> {
  const delivery = await loadDelivery(db, id);
  if (delivery.attempt !== attempt)
    throw new LadingError("cancelled", `Attempt ${delivery.attempt} has taken its place.`);
  if (delivery.error && !isOpen(delivery.state)) throw new LadingError(delivery.error.code, delivery.error.message);
  return delivery;
}
