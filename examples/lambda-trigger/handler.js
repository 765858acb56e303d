// An AWS Lambda that stands in for `lading listen`. Subscribe it to the bucket's s3:ObjectCreated:* events.
// It starts and signals deliveries and then returns. The workers, which run elsewhere, do the loading.
import { join } from "node:path";
import { connect } from "lading";

// Outside the handler, so that warm invocations share the connections.
export const lading = await connect({ config: join(import.meta.dirname, "lading.yaml") });

/** If this fails, Lambda delivers the event again, which does no harm. */
export async function handler(event) {
  await lading.announceEvent(event);
}
