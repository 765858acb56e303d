import type { Readable } from "node:stream";
import type { ByteRange } from "../../domain/stored-file.js";

export interface StoredObject {
  key: string;
  size: number;
  modifiedAt: Date;
  etag: string;
  /** The server is still copying its bytes from another object. */
  copying?: boolean;
}

/** One version of an object, as far as a server's conditions can tell versions apart. */
export type Pinned = Pick<StoredObject, "key" | "size" | "etag">;

export interface PageRequest {
  prefix: string;
  /** Give the folders right under the prefix, in place of the objects inside them. */
  oneLevel: boolean;
  token: string | undefined;
}

export interface Page {
  objects: StoredObject[];
  /** Prefixes, each ending in `/`. */
  folders: string[];
  next: string | undefined;
}

export interface Download {
  etag: string;
  modifiedAt: Date;
  body: Readable;
}

/** An object that arrives in parts and appears when it is finished. */
export interface Upload {
  add(index: number, bytes: Buffer): Promise<void>;
  /** Gives the ETag, or undefined if the key is taken and may not be overwritten. */
  finish(overwrite: boolean): Promise<string | undefined>;
  /** Where the server does not discard unfinished parts by itself. Never fails. */
  abandon?(): Promise<void>;
}

/**
 * The requests that S3 and Azure have in common. One whose object is missing, or whose condition is not met, gives
 * undefined or false. Every other failure is a LadingError.
 */
export interface ObjectStore {
  /** The URL of a key, for messages. */
  describe(key: string): string;
  page(request: PageRequest): Promise<Page>;
  head(key: string): Promise<StoredObject | undefined>;
  get(object: Pinned, range: ByteRange): Promise<Download | undefined>;
  /** Gives the ETag. */
  put(key: string, bytes: Buffer, overwrite: boolean): Promise<string | undefined>;
  beginUpload(key: string): Promise<Upload>;
  copy(object: Pinned, to: string, overwrite: boolean): Promise<boolean>;
  delete(object: Pinned): Promise<boolean>;
  close?(): void;
}
