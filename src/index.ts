export { LadingError, type ErrorCode, type Problem } from "./domain/errors.js";
export type { Receipt } from "./domain/receipt.js";
