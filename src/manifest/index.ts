export { parseManifest, type ParsedManifest } from "./parse.js";
export { invalidManifest } from "./read.js";
export { writeManifest } from "./write.js";
