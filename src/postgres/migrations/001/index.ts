import { deliveries } from "./deliveries.js";
import { pickups } from "./pickups.js";

export const initial = [deliveries, pickups].join("\n");
