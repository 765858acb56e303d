import type { Encoding, Feed, RecordSeparator } from "./feed.js";

/** How to reach a place that holds files. It may hold secrets, so it never leaves the process. */
export type Location =
  | { kind: "folder"; path: string }
  | { kind: "s3"; bucket: string; prefix: string; endpoint?: string; region?: string }
  | {
      kind: "azure";
      account: string;
      container: string;
      prefix: string;
      endpoint?: string;
      connectionString?: string;
      sas?: string;
    }
  | {
      kind: "sftp";
      host: string;
      port: number;
      user: string;
      path: string;
      password?: string;
      /** The path of a key file. */
      privateKey?: string;
      passphrase?: string;
      /** A `SHA256:` fingerprint or a public key. Unset, the user's known_hosts decides. */
      hostKey?: string;
    };

export interface Source {
  name: string;
  location: Location;
  manifests: string;
  feeds?: string[];
  pollEvery: number;
  afterPickup: "keep" | "delete" | "rename" | "archive";
  /** A path within the source. */
  archive: string;
  renameSuffix: string;
}

export interface Decryption {
  /** The path of a key file. */
  privateKey: string;
  passphrase?: string;
  /** The path of the sender's public key. When set, a file must carry its valid signature. */
  signedBy?: string;
}

export interface CopyTo {
  location: Location;
  format: "csv" | "parquet";
  subscriptionId: string;
  payloadId: string;
  chunkSize: number;
}

/** A feed with the settings that may hold secrets, which each worker takes from its own file. */
export interface FeedSettings extends Feed {
  decrypt?: Decryption;
  copyTo?: CopyTo;
}

export interface Pickup {
  name: string;
  source: string;
  feed: string;
  /** May hold `${system.*}` and `${param.*}` parameters. */
  directory: string;
  subfolders: boolean;
  pattern?: string;
  regex?: string;
  files?: string[];
  fileList?: string;
  /** ISO dates or times, in `timeZone` unless they carry an offset. */
  modified?: { from?: string; to?: string; on?: string; daysBeforeToday?: number };
  timeZone: string;
  size?: { atLeast?: number; atMost?: number; exactly?: number };
  skipDuplicates: boolean;
  stableFor: number;
  batchSize: number;
  schedule?: string;
}

export interface TransferSettings {
  name: string;
  source: string;
  directory: string;
  /** May hold `${sourceName}`. */
  target: string;
  builderDirectory: string;
  encoding: Encoding;
  commonHeader: boolean;
  recordSeparator: RecordSeparator;
}

/** `lading.yaml` with its defaults filled in. Durations are in ms, sizes in bytes, and local paths absolute. */
export interface Settings {
  taskQueue: string;
  notify?: string;
  keepRejects: number;
  sources: ReadonlyMap<string, Source>;
  feeds: ReadonlyMap<string, FeedSettings>;
  pickups: ReadonlyMap<string, Pickup>;
  transfers: ReadonlyMap<string, TransferSettings>;
}
