export { expectDelivery } from "./expect-delivery.js";
export { ingest } from "./ingest.js";
export { pickup } from "./pickup.js";
export { transfer } from "./transfer.js";
