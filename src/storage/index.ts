export { describeLocation } from "./describe-location.js";
export { findLocalFile, makeFolder, requireLocalFile } from "./local-file.js";
export { openStorage } from "./open-storage.js";
export type { Bytes, Disposal, ListOptions, Storage } from "./storage.js";
export { Storages } from "./storages.js";
