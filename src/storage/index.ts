export { describeLocation } from "./describe-location.js";
export { openStorage } from "./open-storage.js";
export type { Disposal, ListOptions, Storage } from "./storage.js";
export { Storages } from "./storages.js";
