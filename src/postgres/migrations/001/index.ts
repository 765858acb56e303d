import { deliveries } from "./deliveries.js";

export const initial = [deliveries].join("\n");
