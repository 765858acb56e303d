import { copies } from "./copies.js";
import { deliveries } from "./deliveries.js";
import { pickups } from "./pickups.js";
import { transfers } from "./transfers.js";

export const initial = [deliveries, pickups, transfers, copies].join("\n");
