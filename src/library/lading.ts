// The library's contract. It imports only from `domain`, so that a user's compiler needs no types of our dependencies.
import type { Log } from "../domain/log.js";
import type { Receipt, RejectReceipt } from "../domain/receipt.js";
import type { FollowOptions, PickedUp, PickupOptions, PieceToPut, Started, StartOptions } from "../domain/requests.js";
import type { TransferReceipt } from "../domain/transfer.js";

/** Settings come from a file, whose edits are followed, or from an object of the same shape. */
export type SettingsOptions =
  | { /** The default is `lading.yaml`. */ config?: string; settings?: undefined }
  | { /** Its relative paths start at the current folder. */ settings: object; config?: undefined };

export type ConnectOptions = SettingsOptions & {
  /** Each is found as the command finds it, unless it is given here. */
  databaseUrl?: string;
  temporalAddress?: string;
  /** A pino logger fits. Without one, nothing is logged. */
  log?: Log;
};

/** A worker or a listener in this process. */
export interface Running {
  /** Settles when it has stopped. It rejects if a failure stopped it, which ends the process unless it is handled. */
  stopped: Promise<void>;
  stop(): Promise<void>;
}

/** A call that cannot be carried out fails with a `LadingError`. A refused delivery is no such failure, but a receipt. */
export interface Lading {
  /** Starts the delivery of a manifest, named by its path or URL. */
  start(manifest: string, options?: StartOptions): Promise<Started>;
  /** Starts one delivery of files that have no manifest, as they are now. */
  startFiles(files: string[], feed: string, options?: StartOptions): Promise<Started>;
  /** Says that files have arrived at these paths within a source, and does what the listener would. Safe to repeat. */
  announce(source: string, paths: string[]): Promise<void>;
  /** As `announce`, for the files in an S3 event notification or an Event Grid event. */
  announceEvent(event: unknown): Promise<void>;
  /** Runs a pickup now, and waits until it has chosen its files. */
  pickup(name: string, options?: PickupOptions): Promise<PickedUp>;

  /** Hands in one piece, and gives its transfer's receipt as it then stands. */
  putPiece(piece: PieceToPut): Promise<TransferReceipt>;
  /** Waits until a transfer has ended. Takes its own ID, or its TransferId. */
  followTransfer(id: string, options?: Pick<FollowOptions, "signal">): Promise<TransferReceipt>;

  receipt(id: string): Promise<Receipt>;
  /** Newest first. The default limit is 100. */
  receipts(limit?: number): Promise<Receipt[]>;
  /** Waits until a delivery has ended or is held. */
  follow(id: string, options?: FollowOptions): Promise<Receipt>;
  /** In manifest order. They hold the records as they were sent. */
  rejects(id: string): AsyncIterable<RejectReceipt>;

  /** Starts another attempt at a failed or cancelled delivery or transfer, or a failed copy. Anything else gives false. */
  replay(id: string): Promise<boolean>;
  approve(id: string): Promise<void>;
  cancel(id: string): Promise<void>;
  /** Moves the deadline of a delivery that waits for files. */
  extend(id: string, milliseconds: number): Promise<void>;

  /** Resolves once the worker is polling. Only this call loads Temporal's worker. */
  startWorker(): Promise<Running>;
  startListener(): Promise<Running>;
  /** Stops the workers and listeners, and closes every connection. */
  close(): Promise<void>;
}
