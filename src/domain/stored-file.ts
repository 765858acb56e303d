/** One version of a file in a source. */
export interface StoredFile {
  path: string;
  size: number;
  /** Milliseconds since the epoch, by the source's clock. */
  modifiedAt: number;
  /** Opaque. It includes the modification time, since empty tokens and unchanged manifests share an ETag. */
  version: string;
}

/** From `start` up to, and not including, `end`. */
export interface ByteRange {
  start: number;
  end: number;
}
