export { parseManifest, type ParsedManifest } from "./parse.js";
export { writeManifest } from "./write.js";
