export type { Counts, Outcome } from "./domain/counts.js";
export type { State } from "./domain/delivery.js";
export { LadingError, type ErrorCode, type Problem } from "./domain/errors.js";
export type { Log } from "./domain/log.js";
export type { Skipped } from "./domain/pickup-run.js";
export type { FileReceipt, PendingFile, Receipt, RejectReceipt } from "./domain/receipt.js";
export type * from "./domain/requests.js";
export { connect } from "./library/connect.js";
export type * from "./library/lading.js";
