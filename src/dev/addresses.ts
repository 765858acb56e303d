import { dirname } from "node:path";
import { addressesFrom, type Addresses } from "../config/environment.js";
import { runningStack } from "./stack-file.js";

/** The services that the environment names, or else those that `lading dev` runs here or beside the settings. */
export function addressesNear(config: string): Addresses {
  return addressesFrom(process.env, runningStack(".") ?? runningStack(dirname(config)));
}
